//! Snapshot tests of whole matches. Stored runs depend on the seeded maps and the event order remaining unchanged.
//!
//! After an intended change to match results, run the tests once with `UPDATE_EXPECT=1` and review the diff.

use crate::{fuzz_bot, start_match};
use std::{fmt::Write, path::Path};
use tiltyard_core::conquest::{Event, HOUR, Order, Recorder};
use tiltyard_core::{Game, Seat};

#[derive(Default)]
struct EventLog(String);

impl Recorder for EventLog {
    fn record_event(&mut self, event: Event<'_>) {
        let line = match event {
            Event::Reached(game) => {
                let scores: Vec<f64> = Seat::all(game.seats()).map(|seat| game.score(seat)).collect();
                let ships: Vec<u32> = game.iter_planets().map(|planet| planet.ships).collect();
                format!("hour {}: scores {scores:?}, garrisons {ships:?}", game.now() / HOUR)
            }
            Event::Ordered(_, Order::Send { .. } | Order::Dispatch(_), Ok(())) | Event::Ordered(_, _, Err(_)) => return,
            Event::Ordered(seat, order, _) => format!("  seat {}: {}", seat.0, serde_json::to_string(order).unwrap()),
            Event::Launched(id, fleet) => {
                let seat = fleet.sender.0;
                let from = fleet.from.0;
                let to = fleet.to.0;
                format!("  seat {seat}: fleet {} of {} from {from} to {to}", id.0, fleet.ships)
            }
            Event::Arrived(time, id, _, arrival) => {
                let encounter = arrival.encounter;
                let verb = if arrival.won { "wins with" } else { "leaves" };
                format!("  second {time}: fleet {} ({encounter:?}) {verb} {}", id.0, arrival.ships_after)
            }
            Event::Lost(time, id, _) => format!("  second {time}: fleet {} is lost", id.0),
        };
        writeln!(self.0, "{line}").unwrap();
    }
}

#[test]
fn match_events_equal_the_snapshots() {
    for base in ["handbook", "live"] {
        let mut log = EventLog::default();
        let mut game = start_match(base, "planets=8 homes=2 days=6 decision_hours=12 missed_reveal=0.1", 11);
        game.play_to_end(&mut fuzz_bot::create_table(11, 2), Some(&mut log));
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/conquest/{base}.txt"));
        expect_test::expect_file![file].assert_eq(&log.0);
    }
}
