//! Every parser, with a valid sample input. The property tests and the fuzzer in `fuzz/` both use this list.

use serde_json::{Value as Json, json};
use tiltyard::arenas::{
    conquest::{battle::BattleArgs, verify::VerifyArgs},
    fleet::FleetBattle,
};
use tiltyard::core::{Player, Result};
use tiltyard::input::Document;
use tiltyard::runner::Shard;
use tiltyard::{Experiment, Options, Setup, Target, audit::Grid};

/// A fuzzing target and its seed input.
pub struct Parser {
    pub name: &'static str,
    pub sample: &'static str,
    /// Parses the text, or the file that contains it, and runs the inexpensive steps that consume the result.
    parse: fn(text: &str, file: &str) -> Result<()>,
}

impl Parser {
    /// Writes `bytes` to a temporary file and runs the parser on it.
    pub fn parse_bytes(&self, bytes: &[u8]) -> Result<()> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        (self.parse)(&String::from_utf8_lossy(bytes), file.path().to_str().unwrap())
    }
}

fn deserialize_arguments<T: serde::de::DeserializeOwned>(keys: Json) -> Result<T> {
    Document::from_table("request", serde_json::Map::new()).deserialize_value(keys)
}

fn run_fleet_battle(mut keys: Json) -> Result<()> {
    keys["runs"] = json!(1);
    keys["threads"] = json!(1);
    deserialize_arguments::<FleetBattle>(keys)?
        .simulate_battle(&Default::default())
        .map(|result| drop(result.to_string()))
}

fn verify_records(_: &str, file: &str) -> Result<()> {
    deserialize_arguments::<VerifyArgs>(json!({ "file": file }))?
        .verify_records()
        .map(|result| drop(result.to_string()))
}

fn validate_setup(options: &Options) -> Result<()> {
    Setup::new(options)?.bouts(0..1).map(drop)
}

pub const PARSERS: [Parser; 10] = [
    Parser {
        name: "arguments",
        sample: "days=7..28:4:int\nsize_factor=0,0.5\nscore.a=40%..0.6\nnew=rusher:without=exiting\n1/4",
        parse: |text, _| {
            let setup = Setup::new(&Options::default())?;
            let parse_argument = |line: &str| {
                let grid = Grid::parse(&[line.to_owned()], &setup);
                let player = line.parse::<Player>().and_then(|player| setup.list_player_parameters(&player));
                grid.map(drop)
                    .or(player.map(drop))
                    .or(line.parse::<Target>().map(drop))
                    .or(line.parse::<Shard>().map(drop))
            };
            text.lines().map(parse_argument).fold(Ok(()), Result::and)
        },
    },
    Parser {
        name: "experiment",
        sample: "study = 'sweep'\nvary = ['days=7,14']\nplayers = ['idle', 'nearest']\n[set]\nplanets = 20\n\
                 [[expect]]\nmetric = 'draws'\nhigh = 0.2",
        parse: |_, file| {
            Experiment::read(file.as_ref())
                .and_then(|experiment| validate_setup(&experiment.options).and(experiment.to_toml().map(drop)))
        },
    },
    Parser {
        name: "rules",
        sample: "extends = 'live'\nsize_factor = 0.7\nteams = ''\n[set]\nhomes = 2\nrusher.without = 'staking'",
        parse: |_, file| validate_setup(&Options { rules: Some(file.to_owned()), ..Options::default() }),
    },
    Parser {
        name: "batch",
        sample: "num_attack;num_defense;attack;defense;size_factor6\n1 000;800;8000;4000,0;500000",
        parse: |_, file| {
            deserialize_arguments::<BattleArgs>(json!({ "batch": file }))?
                .resolve_fights()
                .map(|result| drop(result.to_string()))
        },
    },
    Parser {
        name: "fights",
        sample: "num_attack,num_defense,attack,defense,size_factor6,attacker_loss,defender_loss\n10,8,8000,4000,0,4,8",
        parse: verify_records,
    },
    Parser { name: "games", sample: include_str!("game.jsonl"), parse: verify_records },
    Parser {
        name: "paste",
        sample: "16-15-16\nLight Fighter\t1.200\n5k LF, cruisers: 50",
        parse: |text, _| run_fleet_battle(json!({ "attacker": text, "defender": "8 rocket launcher" })),
    },
    Parser {
        name: "battle",
        sample: r#"{"attackers": [{"tech": {"weapons": 3}, "units": {"cruiser": 5}}], "defenders": [{"units": {"RL": 9}}]}"#,
        parse: |_, file| run_fleet_battle(json!({ "file": file })),
    },
    Parser {
        name: "units",
        sample: "id,name,kind,metal,crystal,deuterium,hull,shield,attack,cargo\n1,wasp,ship,30,10,0,4,1,5,2",
        parse: |_, file| run_fleet_battle(json!({ "units": file, "attacker": "3 wasp", "defender": "2 wasp" })),
    },
    Parser {
        name: "rapidfire",
        sample: "shooter,target,rapidfire\ncruiser,light_fighter,6",
        parse: |_, file| {
            run_fleet_battle(json!({ "rapidfire": file, "attacker": "3 cruiser", "defender": "9 light fighter" }))
        },
    },
];
