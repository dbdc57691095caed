//! `raider`: attacks the most expensive stakes, and exits them early.

use super::{Script, Style};
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::BotKind;

pub const ENTRY: Entry = Entry {
    name: "raider",
    kind: BotKind::Scripted,
    help: "Hunts the dearest stakes from far away, and cashes them out as soon as it safely can.",
    parameters: || STYLE.list_parameters(),
    build: Script::build_boxed,
};

const STYLE: Style = Style {
    reach_hours: 36.0,
    margin: 1.05,
    restraint: 1.0,
    overkill: 3.0,
    guard: 0.1,
    greed: 4.0,
    rescue: true,
    muster_hours: 48.0,
    economy: EconomyPolicy { forward: 0.3, reinvest: 100.0, cash_out: 1.1, exit: ExitPolicy::InTime },
};
