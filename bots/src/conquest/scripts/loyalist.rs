//! `loyalist`: an ally that never breaks a truce first.

use super::Style;
use super::diplomacy::DiplomaticScript;
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::BotKind;

pub const ENTRY: Entry = Entry {
    name: "loyalist",
    kind: BotKind::Scripted,
    help: "Makes a truce and keeps it, gifts ships to save its partner's planets, and joins its strikes.",
    parameters: || DiplomaticScript::list_parameters(&STYLE, 1),
    build: |settings| DiplomaticScript::build_boxed(settings, None),
};

pub const STYLE: Style = Style {
    reach_hours: 24.0,
    margin: 1.1,
    restraint: 1.0,
    overkill: 3.0,
    guard: 0.35,
    greed: 0.0,
    rescue: true,
    muster_hours: 48.0,
    economy: EconomyPolicy { forward: -0.3, reinvest: 100.0, cash_out: 100.0, exit: ExitPolicy::InTime },
};
