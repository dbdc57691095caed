//! `idle`: gives no orders. It is the baseline that every other bot should beat.

use super::Entry;
use tiltyard_core::conquest::{Match, Observation, Order};
use tiltyard_core::{Bot, BotKind, Rng};

pub(super) const ENTRY: Entry = Entry {
    name: "idle",
    kind: BotKind::Scripted,
    help: "Gives no orders.",
    parameters: Vec::new,
    build: |_| Box::new(Idle),
};

struct Idle;

impl Bot<Match> for Idle {
    fn decide(&mut self, _observation: &Observation<'_>, _rng: &mut Rng, _orders: &mut Vec<Order>) {}
}
