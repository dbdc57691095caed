//! `turtle`: keeps large garrisons, and counterattacks.

use super::{Script, Style};
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::BotKind;

pub const ENTRY: Entry = Entry {
    name: "turtle",
    kind: BotKind::Scripted,
    help: "Stakes close to home, guards and reinforces its planets, and strikes back at whoever attacks.",
    parameters: || STYLE.list_parameters(),
    build: Script::build_boxed,
};

const STYLE: Style = Style {
    reach_hours: 20.0,
    margin: 1.05,
    restraint: 1.4,
    overkill: 2.5,
    guard: 0.7,
    greed: 0.0,
    rescue: true,
    muster_hours: 72.0,
    economy: EconomyPolicy { forward: -0.6, reinvest: 100.0, cash_out: 100.0, exit: ExitPolicy::InTime },
};
