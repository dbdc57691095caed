//! `opportunist`: an ally that breaks a truce when an attack on its partner is profitable.

use super::Style;
use super::diplomacy::{BetrayalPolicy, DiplomaticScript};
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::{BotKind, Parameter};

pub const ENTRY: Entry = Entry {
    name: "opportunist",
    kind: BotKind::Scripted,
    help: "Makes truces and calls for help but gives none, preys on emptied planets, and turns on a careless partner.",
    parameters: list_parameters,
    build: |settings| {
        let min_elapsed_fraction = settings.real("betray_after") as f32;
        let margin = settings.real("betray_margin") as f32;
        DiplomaticScript::build_boxed(settings, Some(BetrayalPolicy { min_elapsed_fraction, margin }))
    },
};

const STYLE: Style = Style {
    reach_hours: 24.0,
    margin: 1.15,
    restraint: 1.0,
    overkill: 4.0,
    guard: 0.1,
    greed: 1.0,
    rescue: true,
    muster_hours: 48.0,
    economy: EconomyPolicy { forward: 0.0, reinvest: 100.0, cash_out: 100.0, exit: ExitPolicy::Selective },
};

#[rustfmt::skip]
fn list_parameters() -> Vec<Parameter> {
    let betrayal = [
        Parameter::real("betray_after", "", 0.0..=1.0, 0.4, "The share of the match for which it keeps its word."),
        Parameter::real("betray_margin", "x the smallest win", 1.0..=20.0, 2.5,
            "It breaks a truce once it has this many ships for a strike on one of the partner's planets."),
    ];
    DiplomaticScript::list_parameters(&STYLE, 2).into_iter().chain(betrayal).collect()
}
