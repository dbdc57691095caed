//! The interface that every study is written against: (rules, seed, seated players) in, scores and metrics out.

use crate::{BotInfo, Deal, Fixture, Metric, Outcome, Parameter, Player, Result, RuleSet, Rules};

/// A game together with the bots that play it.
///
/// An arena only describes the game and sets up [`Stage`]s. It is shared between threads.
pub trait Arena: Send + Sync {
    /// The name that `--arena` takes.
    fn name(&self) -> String;

    /// Changes whenever the same fixture and seed could give another result, so that stored matches are never
    /// mixed with new ones. Files named by [`Range::File`](crate::Range::File) parameters need not be covered.
    fn version(&self) -> String;

    /// The named rule sets, the default first.
    fn rule_sets(&self) -> Vec<RuleSet> {
        vec![RuleSet { name: "standard".to_owned(), help: "The game's own defaults.".to_owned() }]
    }

    /// The parameters, with the defaults of `rules.base`.
    ///
    /// # Errors
    /// If `rules` names a file that the declarations come from, and it cannot be read.
    fn parameters(&self, rules: &Rules) -> Result<Vec<Parameter>>;

    /// The bots that can play under `rules`.
    ///
    /// # Errors
    /// As [`Arena::parameters`].
    fn bots(&self, rules: &Rules) -> Result<Vec<BotInfo>>;

    /// Whether the game declares nothing, so that every parameter, bot and metric name is accepted unchecked.
    fn accepts_any_name(&self) -> bool {
        false
    }

    /// The players when the user names none. By default, every bot.
    fn default_players(&self, rules: &Rules) -> Vec<Player> {
        self.bots(rules).into_iter().flatten().map(|bot| Player::bot(&bot.name)).collect()
    }

    /// The external command that playing starts, if the game is one. Replays and merges then play nothing.
    fn command(&self) -> Option<&str> {
        None
    }

    /// How players are seated under `rules`.
    ///
    /// # Errors
    /// If the rules are invalid.
    fn seating(&self, _rules: &Rules) -> Result<Seating> {
        Ok(Seating { seats: Some(2), rotates: true })
    }

    /// The team of each player in a line-up. Empty if everyone plays alone.
    ///
    /// # Errors
    /// If the rules are invalid.
    fn teams(&self, _rules: &Rules) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Checks a fixture and prepares one thread to play it.
    ///
    /// The runner calls this once to check each fixture and again for every block of seeds, so it should be quick.
    /// It must start no program: that waits for [`Stage::play`].
    ///
    /// # Errors
    /// An input error if the rules, a player or their combination is invalid.
    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>>;
}

/// A match executor: one thread's state for playing one fixture, which reuses its buffers from match to match.
pub trait Stage {
    /// The metrics that [`Stage::play`] tallies. A game that discovers metrics while playing may append to the list.
    fn metrics(&self) -> &[Metric];

    /// Plays one match into an empty `outcome`, which must depend on the fixture and `deal` alone.
    ///
    /// A seed's rotations come one after another, so a map can be cached until the seed changes.
    ///
    /// # Errors
    /// If the run cannot continue. A player that crashes or breaks the protocol gets a
    /// [`SeatOutcome::fault`](crate::SeatOutcome::fault) instead.
    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()>;

    /// Plays a match again and returns its timeline, for the replay viewer. Programs' orders come from `transcript`,
    /// so none is started. The viewer draws a map of planets and fleets, so any other game gives `None`.
    ///
    /// # Errors
    /// If the transcript does not fit the match.
    fn replay(&mut self, _deal: Deal, _transcript: &str, _outcome: &mut Outcome) -> Result<Option<serde_json::Value>> {
        Ok(None)
    }
}

/// An arena's seat count and rotation policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seating {
    /// Seats in a match, unless a study asks for a free-for-all. `None` seats everyone named.
    pub seats: Option<usize>,
    /// Whether each seed is played once for every rotation of the players. False where they are fixed sides.
    pub rotates: bool,
}
