//! The commands that are not studies, and the library call behind each.

use crate::{
    output::{self, CheckOutcome, Output},
    signals::create_signal_token,
};
use clap::{CommandFactory, Parser, Subcommand};
use std::{path::PathBuf, sync::Arc};
use tiltyard::{
    Experiment, Host, Result, TerminalProgress,
    arenas::conquest::{self, CheckBotArgs, map::MapArgs, verify::VerifyArgs},
    arenas::fleet::FleetBattle,
    arenas::waves::WaveBattle,
    list::ListArgs,
    replay::ReplayArgs,
    runner::Shard,
};

/// Game-balance studies: bots play thousands of matches, and you get verdicts with honest intervals.
#[derive(Parser)]
#[command(name = "tiltyard", version, arg_required_else_help = true, max_term_width = 120)]
#[command(after_help = "Examples:
  tiltyard balance
  tiltyard compare size_factor=0.7
  tiltyard tournament rusher turtle \"mine=cmd:python3 my_bot.py\"
  tiltyard battle fleet --attacker \"1000 light fighter\" --defender \"800 rocket launcher\"

Exit status: 0 done; 1 an expectation or a verification failed; 2 bad input; 3 could not finish; 130 interrupted.")]
pub struct Cli {
    #[command(flatten)]
    pub output: Output,
}

pub fn build_command_line() -> clap::Command {
    let with_studies = tiltyard::command::add_study_subcommands(Cli::command());
    let others = <Command as clap::Subcommand>::augment_subcommands(clap::Command::new("others"));
    let order_after_studies = |(index, command): (usize, &clap::Command)| command.clone().display_order(100 + index);
    with_studies.subcommands(others.get_subcommands().enumerate().map(order_after_studies)).subcommand_required(true)
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the study in an experiment file
    #[command(after_help = "Example:\n  tiltyard run experiments/size_factor.toml")]
    Run {
        /// The experiment; `tiltyard schema` describes its keys
        file: PathBuf,
        /// The run directory [default: the file's, or a new one under runs/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Total match count; overrides the file's
        #[arg(long, value_name = "N")]
        matches: Option<u64>,
        /// The seed, in place of the file's
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Threads to play on [default: one per core]
        #[arg(long, value_name = "N")]
        threads: Option<usize>,
        /// Play only shard I of N, counted from 0
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        /// Reuse the matches in --out without replaying a sample, for a program that is not repeatable from its seed
        #[arg(long)]
        no_recheck: bool,
        /// Write the charts as PNG too
        #[arg(long)]
        png: bool,
    },
    /// Who wins this fight, and at what cost?
    #[command(subcommand)]
    Battle(Battle),
    /// Does the simulator reproduce these recorded conquest fights or games?
    #[command(after_help = "Example:\n  tiltyard verify experiments/recorded/traces_live.jsonl")]
    Verify(VerifyArgs),
    /// Draw a conquest universe, and list its planets by what they give for their price
    #[command(after_help = "Example:\n  tiltyard map --rules live --set genesis=live --set planets=200")]
    Map(MapArgs),
    /// Redraw a run's report, playing nothing
    #[command(after_help = "Example:\n  tiltyard report runs/balance-1a2b3c4d --png")]
    Report {
        /// The run directory
        #[arg(value_name = "DIR")]
        directory: PathBuf,
        /// Write the charts as PNG too
        #[arg(long)]
        png: bool,
    },
    /// Replay one match of a run, checked against its recorded result
    #[command(after_help = "Example:\n  tiltyard replay runs/tournament-1a2b3c4d --row 12 --open")]
    Replay(ReplayArgs),
    /// Join the shards of one experiment
    #[command(after_help = "Example:\n  tiltyard merge shard-0 shard-1 --out whole")]
    Merge {
        /// Every shard's run directory
        #[arg(value_name = "DIR", required = true)]
        shards: Vec<PathBuf>,
        /// The joined run's directory
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Skip the comparison of the shards' samples, for a program that is not repeatable from its seed
        #[arg(long)]
        no_recheck: bool,
    },
    /// Walk an external bot through the protocol, and explain its first mistake
    #[command(after_help = "Example:\n  tiltyard check-bot \"python3 examples/bot.py\"")]
    CheckBot(CheckBotArgs),
    /// What is there: players, parameters, metrics, rules or bands
    #[command(after_help = "Examples:\n  tiltyard list players\n  tiltyard list parameters --rules live")]
    List(ListArgs),
    /// Print the JSON Schema of experiment files, for editors
    Schema,
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(tiltyard completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum Battle {
    /// A fleet against a planet in conquest.eth, with the smallest fleet that wins
    #[command(after_help = "Example:
  tiltyard battle conquest --attackers 1000 --defenders 800 --attack 8000 --defense 4000")]
    Conquest(conquest::battle::BattleArgs),
    /// A battle in waves, with exact odds, losses, duration and damage
    #[command(after_help = "Examples:
  tiltyard battle waves --attackers 150 --defenders 100 --defender-points 40
  tiltyard battle waves --defenders 100 --defender-reinforcements 3:50 --min-win 0.95")]
    Waves(WaveBattle),
    /// Fleets and defences as in MWarfare and OGame, at any size
    #[command(after_help = "Examples:
  tiltyard battle fleet --attacker \"1000 light fighter, 50 cruiser\" --defender \"800 rocket launcher\"
  tiltyard battle fleet examples/fleet/small.json --rules classic --min-win 0.95 --report")]
    Fleet(Box<FleetBattle>),
}

impl Command {
    pub fn execute(self, host: &Host, output: Output) -> Result<CheckOutcome> {
        match self {
            Self::Run { file, out, matches, seed, threads, shard, no_recheck, png } => {
                let mut experiment = Experiment::read(&file)?;
                let options = &mut experiment.options;
                options.out = out.or(options.out.take());
                options.matches = matches.or(options.matches);
                options.seed = seed.or(options.seed);
                options.threads = threads.or(options.threads);
                options.shard = shard.or(options.shard);
                options.no_recheck |= no_recheck;
                options.png |= png;
                run_study(&experiment, host, output)
            }
            Self::Battle(Battle::Conquest(battle)) if battle.batch.is_some() => {
                battle.stream_batch(std::io::stdout().lock(), output.json).map(|()| CheckOutcome::Passed)
            }
            Self::Battle(Battle::Conquest(battle)) => output.print_result(&battle.resolve_fights()?),
            Self::Verify(verify) => {
                let verification = verify.verify_records()?;
                output.print_result(&verification)?;
                Ok(if verification.differences.is_empty() { CheckOutcome::Passed } else { CheckOutcome::Failed })
            }
            Self::Map(arguments) => {
                let report = arguments.render_map()?;
                output.print_result(&report).inspect(|_| output.open_page(&report.picture))
            }
            Self::Battle(Battle::Fleet(battle)) => output.print_result(&battle.simulate_battle(&host.cancellation)?),
            Self::Report { directory, png } => output.print_run(&tiltyard::report(&directory, png)?),
            Self::Replay(arguments) => {
                let replay = arguments.replay_match(host)?;
                output.print_result(&replay).inspect(|_| replay.viewer.iter().for_each(|page| output.open_page(page)))
            }
            Self::Merge { shards, out, no_recheck } => {
                let merge = if no_recheck { tiltyard::merge_without_recheck } else { tiltyard::merge };
                output.print_run(&merge(&shards, &out, host)?)
            }
            Self::CheckBot(check) => {
                let report = check.check_protocol(&create_signal_token())?;
                output
                    .print_result(&report)
                    .map(|passed| if report.mistake.is_none() { passed } else { CheckOutcome::Failed })
            }
            Self::Battle(Battle::Waves(battle)) => output.print_result(&battle.compute_odds()?),
            Self::List(list) => output.print_result(&list.collect_listing(host)?),
            Self::Schema => {
                output::print_line(&format!("{:#}", Experiment::generate_schema())).map(|()| CheckOutcome::Passed)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut build_command_line(), "tiltyard", &mut script);
                output::print_line(&String::from_utf8_lossy(&script)).map(|()| CheckOutcome::Passed)
            }
        }
    }
}

pub fn run_study(experiment: &Experiment, host: &Host, output: Output) -> Result<CheckOutcome> {
    let host = Host { announce: Some(output::print_note), ..host.clone() }
        .with_cancellation(create_signal_token())
        .with_progress(Arc::new(TerminalProgress::default()));
    output.print_run(&tiltyard::run(experiment, &host)?)
}
