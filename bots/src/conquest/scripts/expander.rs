//! `expander`: maximises production per staked token.

use super::{Script, Style};
use crate::conquest::Entry;
use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::BotKind;

pub const ENTRY: Entry = Entry {
    name: "expander",
    kind: BotKind::Scripted,
    help: "Stakes the best bargains anywhere, trades dear planets for cheap ones, and attacks with fleets just large enough.",
    parameters: || STYLE.list_parameters(),
    build: Script::build_boxed,
};

pub const STYLE: Style = Style {
    reach_hours: 24.0,
    margin: 1.05,
    restraint: 1.0,
    overkill: 1.4,
    guard: 0.2,
    greed: 0.0,
    rescue: true,
    muster_hours: 60.0,
    economy: EconomyPolicy { forward: 0.0, reinvest: 2.2, cash_out: 100.0, exit: ExitPolicy::InTime },
};
