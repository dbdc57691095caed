//! The search bots: each search method combined with [`ConquestCoach`].

use super::Entry;
use super::coach::ConquestCoach;
use crate::search::{Lookahead, Mcts, Method, Portfolio, Rhea, Searcher};
use tiltyard_core::{BotKind, Parameter};

pub const LOOKAHEAD: Entry = declare_search_bot::<Lookahead, 900>(
    "lookahead",
    "Simulates each candidate move past its arrival, and stacks up the best ones.",
);
pub const PORTFOLIO: Entry = declare_search_bot::<Portfolio, 500>(
    "portfolio",
    "Simulates the turn that each script would play, and mixes their moves.",
);
pub const RHEA: Entry = declare_search_bot::<Rhea, 2200>(
    "rhea",
    "Evolves a plan for the next few decisions, and carries it on to the next one.",
);
pub const MCTS: Entry = declare_search_bot::<Mcts, 1400>(
    "mcts",
    "Grows a tree of move combinations, over sampled destinations of the hidden fleets.",
);

const fn declare_search_bot<M: Method + Default + Send + 'static, const BUDGET: i64>(
    name: &'static str,
    help: &'static str,
) -> Entry {
    Entry {
        name,
        kind: BotKind::Search,
        help,
        parameters: || {
            let help = "The most steps that it simulates at one decision. A step is the time between two decisions, and three hours at least.";
            let budget = Parameter::whole("budget", "steps", 1..=1_000_000, BUDGET, help).into_handicap();
            [budget].into_iter().chain(ConquestCoach::list_parameters()).collect()
        },
        build: |settings| {
            Box::new(Searcher::new(ConquestCoach::new(settings), M::default(), settings.get_integer("budget") as u32))
        },
    }
}
