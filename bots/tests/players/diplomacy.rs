use crate::{parse_setup, play_match};
use tiltyard_core::Seat;
use tiltyard_core::conquest::{ArrivalKind, Event, Message, Order, Planet, Recorder, START, Time};

/// Counts the diplomatic events between seats 0 and 1.
#[derive(Debug, Default)]
struct DiplomacyLog {
    now: Time,
    planets: Vec<Planet>,
    truces: u32,
    joins: u32,
    leaves: u32,
    gifts: u32,
    taxed: u32,
    attack_requests: Vec<(Seat, u16, Time)>,
    answers: u32,
    /// For each of the two seats, the attacks launched at the other's planets after the first day.
    attacks: [u32; 2],
}

impl Recorder for DiplomacyLog {
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Reached(game) => (self.now, self.planets) = (game.now(), game.iter_planets().collect()),
            Event::Ordered(Seat(0 | 1), order, _) => match *order {
                Order::Tell { message: Message::AcceptTruce { .. }, .. } => self.truces += 1,
                Order::Tell { to, message: Message::Strike { planet, at: arrival_time } } => {
                    self.attack_requests.push((to, planet.0, arrival_time))
                }
                Order::Join { .. } => self.joins += 1,
                Order::Leave { .. } => self.leaves += 1,
                _ => {}
            },
            Event::Launched(_, fleet) if fleet.sender.0 < 2 => {
                let matches_request = |&(to, planet, arrival_time): &(Seat, u16, Time)| {
                    (to, planet) == (fleet.sender, fleet.to.0)
                        && arrival_time.abs_diff(fleet.get_arrival_time()) < 3 * 3600
                };
                self.answers += u32::from(self.attack_requests.iter().any(matches_request));
                let targets_other_seat = self.planets[fleet.to.index()].owner == Some(Seat(1 - fleet.sender.0));
                self.attacks[fleet.sender.index()] +=
                    u32::from(targets_other_seat && !fleet.gift && self.now > START + 86_400);
            }
            Event::Arrived(_, _, fleet, arrival) if arrival.encounter == ArrivalKind::Gift => {
                self.gifts += u32::from(arrival.before.owner != Some(fleet.owner));
                self.taxed += u32::from(arrival.tax_loss > 0);
            }
            _ => {}
        }
    }
}

fn record_diplomacy(rules: &str, players: &[&str]) -> DiplomacyLog {
    let mut log = DiplomacyLog::default();
    for seed in 1..=10 {
        log.attack_requests.clear();
        play_match(&parse_setup(rules), players, seed, Some(&mut log));
    }
    DiplomacyLog { planets: Vec::new(), attack_requests: Vec::new(), ..log }
}

#[test]
fn loyalists_keep_their_truce_and_attack_jointly_under_handbook_rules() {
    let log = record_diplomacy("handbook", &["loyalist", "loyalist", "rusher", "expander"]);
    let without_truce = record_diplomacy("handbook", &["loyalist:partners=0", "loyalist", "rusher", "expander"]);
    assert!(log.truces >= 10 && log.answers > 10, "{log:?}");
    assert!(log.attacks == [0, 0] && without_truce.attacks[0] > 100, "{:?} {:?}", log.attacks, without_truce.attacks);
    assert_eq!((without_truce.truces, log.joins), (0, 0));
}

#[test]
fn gifts_are_taxed_only_between_partners_without_an_alliance() {
    let open = record_diplomacy("live", &["loyalist", "loyalist", "rusher", "expander"]);
    assert!(open.joins == 20 && open.gifts > 10 && 10 * open.taxed < open.gifts, "{open:?}");
    let secret =
        record_diplomacy("live", &["loyalist:alliance=false", "loyalist:alliance=false", "rusher", "expander"]);
    assert!(secret.joins == 0 && secret.taxed > 10, "{secret:?}");
}

#[test]
fn an_alliance_that_only_one_partner_joins_changes_nothing() {
    let compute_scores = |first| {
        let (game, _) =
            play_match(&parse_setup("live"), &[first, "loyalist:alliance=false", "rusher", "expander"], 1, None);
        [0, 1].map(|seat| game.compute_seat_score(Seat(seat)))
    };
    assert_eq!(compute_scores("loyalist"), compute_scores("loyalist:alliance=false"));
}

#[test]
fn betrayed_loyalist_leaves_the_alliance_and_counterattacks() {
    let log = record_diplomacy("live", &["opportunist", "loyalist", "turtle", "turtle"]);
    let without_betrayal = record_diplomacy("live", &["opportunist:betray_after=1", "loyalist", "turtle", "turtle"]);
    assert!(log.leaves > 10 && without_betrayal.leaves == 0, "{} {}", log.leaves, without_betrayal.leaves);
    assert!((0..2).all(|seat| log.attacks[seat] > 3 * without_betrayal.attacks[seat]), "{log:?} {without_betrayal:?}");
}

#[test]
fn no_truce_is_made_with_two_seats() {
    assert_eq!(record_diplomacy("live", &["loyalist", "opportunist"]).truces, 0);
}
