//! `rusher`: attacks with whole garrisons from the first decision.

use super::{Script, Style};
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::BotKind;

pub const ENTRY: Entry = Entry {
    name: "rusher",
    kind: BotKind::Scripted,
    help: "Stakes beside the enemy, keeps no guard, and throws whole garrisons at whatever they can beat.",
    parameters: || STYLE.list_parameters(),
    build: Script::build_boxed,
};

pub const STYLE: Style = Style {
    reach_hours: 24.0,
    margin: 1.02,
    restraint: 1.0,
    overkill: 20.0,
    guard: 0.0,
    greed: 0.0,
    rescue: false,
    muster_hours: 48.0,
    economy: EconomyPolicy { forward: 0.6, reinvest: 100.0, cash_out: 100.0, exit: ExitPolicy::InTime },
};
