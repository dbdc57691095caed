//! The metrics of every match. Each is declared together with the function that extracts it.

use tiltyard_core::MetricKind::{self, Amount, Share};
use tiltyard_core::conquest::{Bounds, Match, MatchCounts, SeatCounts};
use tiltyard_core::{Game, Metric, Seat, Tally};

/// A metric, and the function that extracts it from a finished match and the data `N` recorded during it.
pub struct MetricExtractor<N> {
    pub metric: Metric,
    extract: ExtractFunction<N>,
}

type ExtractFunction<N> = Box<dyn Fn(&Match, &N, Seat) -> Tally>;

impl<N> MetricExtractor<N> {
    /// A metric of the whole match.
    pub fn new(metric: Metric, extract: impl Fn(&Match, &N) -> Tally + 'static) -> Self {
        Self { metric, extract: Box::new(move |game, recorded, _| extract(game, recorded)) }
    }

    /// A metric of each seat.
    pub fn new_per_seat(metric: Metric, extract: impl Fn(&Match, &N, Seat) -> Tally + 'static) -> Self {
        Self { metric: metric.per_seat(), extract: Box::new(extract) }
    }

    /// Appends the metric's value to `tallies`: one for each seat if it is a per-seat metric.
    pub fn append_tallies(&self, game: &Match, recorded: &N, tallies: &mut Vec<Tally>) {
        let seats = Seat::all(if self.metric.per_seat { game.seats() } else { 1 });
        tallies.extend(seats.map(|seat| (self.extract)(game, recorded, seat)));
    }
}

type CounterGetter = fn(&SeatCounts) -> u64;

fn declare_total(name: &str, unit: &str, help: &str, count: CounterGetter) -> MetricExtractor<MatchCounts> {
    MetricExtractor::new(Metric::new(name, Amount, unit, help), move |_, counts: &MatchCounts| {
        Tally::one(counts.compute_total(count) as f64)
    })
}

fn declare_ratio(
    name: &str,
    kind: MetricKind,
    unit: &str,
    help: &str,
    sum: CounterGetter,
    count: CounterGetter,
) -> MetricExtractor<MatchCounts> {
    let extract = move |_: &Match, counts: &MatchCounts| {
        Tally::from_ratio(counts.compute_total(sum) as f64, counts.compute_total(count) as f64)
    };
    MetricExtractor::new(Metric::new(name, kind, unit, help), extract)
}

/// Creates the extractors of the metrics that every study reports.
#[rustfmt::skip]
pub fn create_standard_extractors() -> Vec<MetricExtractor<MatchCounts>> {
    vec![
        declare_total("fleets", "fleets a match", "Fleets launched.", |seat| seat.fleets),
        declare_ratio("attack_success", Share, "share of attacks", "Attacks on another player's ships that take the planet.",
            |seat| seat.attacks_won, |seat| seat.attacks),
        declare_ratio("loss_ratio", Amount, "attackers per defender", "Attackers' losses over defenders', between players.",
            |seat| seat.ships_lost, |seat| seat.ships_destroyed),
        declare_ratio("native_success", Share, "share of attacks", "Attacks on natives that take the planet.",
            |seat| seat.native_attacks_won, |seat| seat.native_attacks),
        declare_ratio("native_losses", Amount, "ships an attack", "Ships lost in an attack on natives.",
            |seat| seat.ships_lost_to_natives, |seat| seat.native_attacks),
        declare_total("stakes", "stakes a match", "Planets staked after the homes.", |seat| seat.stakes),
        declare_total("exits", "exits a match", "Exits begun.", |seat| seat.exits),
        declare_ratio("exits_caught", Share, "share of exits", "Exits that a capture ends.",
            |seat| seat.exits_caught, |seat| seat.exits),
        MetricExtractor::new(Metric::new("bounds_expanded", Share, "share of matches", "Matches in which a stake moves the bounds."),
            |game, _| Tally::from_flag(game.world().bounds() != Bounds::from_rules(game.map().rules()))),
        declare_total("illegal_orders", "orders a match", "Orders that the rules refuse.", |seat| seat.illegal),
        MetricExtractor::new_per_seat(Metric::new("tokens", Amount, "tokens", "The player's own score in tokens, team mates aside."),
            |game, _, seat| Tally::one(game.compute_seat_score(seat))),
        MetricExtractor::new_per_seat(Metric::new("loss_ratio", Amount, "attackers per defender", "The loss ratio of the player's attacks."),
            |_, counts: &MatchCounts, seat| {
                let seat_counts = &counts.0[seat.index()];
                Tally::from_ratio(seat_counts.ships_lost as f64, seat_counts.ships_destroyed as f64)
            }),
    ]
}
