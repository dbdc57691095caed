//! An experiment's game, rules and players, checked.

mod bouts;
mod inputs;
mod options;
mod parameters;

pub use options::SetupOptions;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use tiltyard_core::{Arena, Error, Player, Result, Rules, Values, refuse};
use tiltyard_input::{RuleFile, normalize_name};
use tiltyard_runner::CancellationToken;

/// The maximum number of players in a study, and therefore of seats in a user's own game.
const MAX_PLAYERS: usize = 100;

/// A study's validated arena, rules, players and seed. [`Setup::with_values`] varies it, and [`Setup::bouts`] plans matches.
#[derive(Clone)]
pub struct Setup {
    /// The arena that plays the matches.
    pub arena: Arc<dyn Arena>,
    /// The rules, with parameter names as declared.
    pub rules: Rules,
    /// The players, with unique labels.
    pub players: Vec<Player>,
    /// The run's seed.
    pub seed: u64,
    /// The values that [`Setup::with_values`] has changed.
    varied: Values,
    /// The options that it was built from.
    options: SetupOptions,
    /// A hash of the files that external commands name.
    pub programs: u64,
}

/// Options that name an arena. The `tiltyard` crate, which resolves arena names, implements it for `Options`.
pub trait SetupSource {
    /// Opens the named arena, and returns it with the remaining options.
    ///
    /// # Errors
    /// If there is no such arena.
    fn resolve_arena(&self) -> Result<(Arc<dyn Arena>, SetupOptions)>;
}

impl Setup {
    /// Checks `options` against the arena that they name.
    ///
    /// # Errors
    /// On any unknown name or value out of range.
    pub fn new(options: &impl SetupSource) -> Result<Self> {
        let (arena, options) = options.resolve_arena()?;
        Self::for_arena(arena, &options)
    }

    /// Checks `options` against `arena`.
    ///
    /// # Errors
    /// As [`Setup::new`].
    pub fn for_arena(arena: Arc<dyn Arena>, options: &SetupOptions) -> Result<Self> {
        let players = options.players.iter().map(|player| player.parse()).collect::<Result<Vec<Player>>>()?;
        if players.len() > MAX_PLAYERS {
            refuse!(LimitExceeded: "{} players are over the limit of {MAX_PLAYERS}; name fewer", players.len());
        }
        let mut setup = Self {
            arena,
            rules: Rules::named(""),
            players,
            seed: options.seed.unwrap_or(1),
            varied: Values::new(),
            options: options.clone(),
            programs: 0,
        };
        Player::deduplicate_labels(&mut setup.players);
        setup = setup.with_rules(options.rules.as_deref(), &options.set.iter().cloned().collect())?;
        if let Some(seats) = options.seats {
            if !(1..=MAX_PLAYERS).contains(&seats) {
                refuse!("--seats must be from 1 to {MAX_PLAYERS}, not {seats}");
            }
            if setup.arena.seating(&setup.rules)?.seats != Some(seats) {
                refuse!("--seats is for a game of your own; this one's rules set its seats, see `list parameters`");
            }
        }
        Ok(Self { programs: setup.hash_programs(), ..setup })
    }

    /// The same players under a named rule set or a rule file, with `set` on top.
    pub(crate) fn with_rules(&self, rules: Option<&str>, set: &Values) -> Result<Self> {
        let names: Vec<String> = self.arena.rule_sets().into_iter().map(|rule_set| rule_set.name).collect();
        let select_rule_set = |name: Option<&str>| {
            let found =
                names.iter().find(|known| name.is_none_or(|name| normalize_name(known) == normalize_name(name)));
            let base = found.ok_or_else(|| Error::unknown_name("rule set", name.unwrap_or_default(), &names))?;
            Ok(Self { rules: Rules::named(base), ..self.clone() })
        };
        let is_file = |rules: &&str| rules.contains(['.', '/', '\\']) || self.options.resolve_path(rules).is_file();
        let mut setup = match (select_rule_set(rules), rules.filter(is_file)) {
            (Err(_), Some(file)) => {
                let path = self.options.resolve_path(file);
                let (file, document) = RuleFile::read(&path)?;
                let mut setup = select_rule_set(file.extends.as_deref())
                    .map_err(|error| document.locate_error("extends", error))?;
                let directory = get_base_directory(&path);
                setup.apply_values(&file.set, directory, |name, error| document.locate_error(name, error))?;
                setup
            }
            (selected, _) => selected?,
        };
        setup.set_values(set)?;
        // `Arena::default_players` cannot fail, so an unreadable file that the rules name is reported here.
        setup.arena.bots(&setup.rules)?;
        setup.seat_default_players();
        Ok(setup)
    }

    /// The same rules with other players.
    #[must_use]
    pub fn with_players(&self, mut players: Vec<Player>) -> Self {
        Player::deduplicate_labels(&mut players);
        Self { players, ..self.clone() }
    }

    fn seat_default_players(&mut self) {
        if self.players.is_empty() {
            self.players = self.arena.default_players(&self.rules);
        }
    }

    /// The token that long computations poll, such as a search inside an audit question.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.options.cancellation
    }

    /// The options that give this setup, with every default and rule file expanded.
    pub fn to_options(&self) -> SetupOptions {
        let directory = self.options.resolve_path(".");
        SetupOptions {
            rules: Some(self.rules.base.clone()),
            set: self.rules.set.clone().into_iter().collect(),
            players: self.players.iter().map(Player::to_string).collect(),
            seed: Some(self.seed),
            directory: (!self.list_commands().is_empty()).then(|| to_absolute_path(&directory)),
            ..self.options.clone()
        }
    }

    /// A `tiltyard` command on this arena, rules and players, such as `["sweep", "days=7,14"]`.
    /// For one that names its own players, call it on `among(Vec::new())`.
    pub fn format_command(&self, arguments: impl IntoIterator<Item = impl ToString>) -> String {
        let mut options = SetupOptions { seed: None, ..self.to_options() };
        options.time_limit.take_if(|_| self.list_commands().is_empty());
        options.rules.take_if(|rules| self.arena.rule_sets().first().is_some_and(|first| first.name == *rules));
        if self.players == self.arena.default_players(&self.rules) {
            options.players.clear();
        }
        options.format_command(arguments)
    }
}

/// The directory that relative paths in `file` start from: its own, or the working directory if it is a pipe.
pub fn get_base_directory(file: &Path) -> &Path {
    let is_stream = !file.is_file() || file == Path::new("/dev/stdin");
    file.parent().filter(|_| !is_stream).unwrap_or(Path::new(""))
}

fn to_absolute_path(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components().collect()
}
