//! The audit's metrics: histograms of fights, lead changes, the economy, and production per token.
//!
//! Wealth here is banked tokens plus stakes at their full price, so it changes only when a stake changes owner.

use super::metrics::MetricExtractor;
use tiltyard_core::MetricKind::{Amount, Share, Signed};
use tiltyard_core::conquest::{
    ArrivalKind, Event, MAX_SEATS, Match, Order, PlanetId, PlanetStats, Recorder, START, Time,
};
use tiltyard_core::conquest::{PlanetGenerator, Tokens, compute_distance, to_whole_tokens};
use tiltyard_core::{Game, Metric, Seat, Tally};

/// Histogram bins as (exclusive upper bound, name).
pub type Bins = &'static [(f64, &'static str)];

/// Attackers per defender.
pub const FORCE_RATIO_BINS: Bins = &[
    (0.25, "under 0.25"),
    (0.5, "0.25 to 0.5"),
    (1.0, "0.5 to 1"),
    (1.5, "1 to 1.5"),
    (2.0, "1.5 to 2"),
    (4.0, "2 to 4"),
    (8.0, "4 to 8"),
    (f64::INFINITY, "8 and up"),
];
/// Attack minus defense. The real stats differ by multiples of 400, so none falls on a bin boundary.
pub const ADVANTAGE_BINS: Bins = &[
    (-3000.0, "under -3000"),
    (-1800.0, "-3000 to -1800"),
    (-600.0, "-1800 to -600"),
    (600.0, "-600 to 600"),
    (1800.0, "600 to 1800"),
    (3000.0, "1800 to 3000"),
    (f64::INFINITY, "3000 and up"),
];
/// A planet's price divided by the typical price.
pub const PRICE_BINS: Bins = &[(0.65, "cheap"), (1.25, "usual"), (2.2, "dear"), (f64::INFINITY, "dearest")];
/// The elapsed fraction of the match.
pub const CHECKPOINTS: Bins = &[(0.125, "1/8"), (0.25, "1/4"), (0.375, "3/8"), (0.5, "1/2"), (0.75, "3/4")];

/// An attribute's name, and the function that computes it for a planet.
type Attribute = (&'static str, fn(&PlanetStats) -> i64);

/// The attributes by which seats' home planets are compared. Higher is better.
pub const ATTRIBUTES: [Attribute; 6] = [
    ("production", |planet| planet.production.into()),
    ("attack", |planet| planet.attack.into()),
    ("defense", |planet| planet.defense.into()),
    ("speed", |planet| planet.speed.into()),
    ("cheapness", |planet| -(planet.stake as i64)),
    ("centrality", |planet| -(compute_distance((0, 0), planet.get_position()) as i64)),
];

/// Formats the name of one bin's metric.
pub fn format_bin_name(histogram: &str, bin: &str) -> String {
    format!("{histogram}[{bin}]")
}

fn find_bin(bins: Bins, value: f64) -> usize {
    bins.iter().take_while(|&&(upper_bound, _)| value >= upper_bound).count().min(bins.len() - 1)
}

/// The success rate and loss ratio of the fights in one bin.
#[derive(Clone, Copy, Default)]
struct FightTallies {
    success: Tally,
    losses: Tally,
}

/// The sole leading team by each measure, if any.
#[derive(Clone, Copy, Default)]
struct Leaders {
    wealth: Option<u8>,
    production: Option<u8>,
}

/// Records the data for the detailed metrics during one match.
pub struct DetailRecorder {
    planets: Vec<PlanetStats>,
    typical_price: Tokens,
    by_force: [FightTallies; FORCE_RATIO_BINS.len()],
    by_advantage: [FightTallies; ADVANTAGE_BINS.len()],
    one_ship_wins: Tally,
    /// Captures per stake made, by price.
    captures: [Tally; PRICE_BINS.len()],
    /// By attribute and seat, summed over the seat's homes.
    homes: [[i64; MAX_SEATS]; ATTRIBUTES.len()],
    initial_wealth: [Tokens; MAX_SEATS],
    invested: [Tokens; MAX_SEATS],
    /// One for each checkpoint passed.
    leaders: Vec<Leaders>,
    /// The successive leading teams by wealth, without consecutive repeats.
    lead_history: Vec<u8>,
}

impl DetailRecorder {
    pub fn new(game: &Match, universe: &PlanetGenerator) -> Self {
        let mut details = Self {
            planets: game.map().planets().to_vec(),
            typical_price: universe.get_median_stake(),
            by_force: Default::default(),
            by_advantage: Default::default(),
            one_ship_wins: Tally::default(),
            captures: Default::default(),
            homes: Default::default(),
            initial_wealth: compute_wealth(game),
            invested: Default::default(),
            leaders: Vec::new(),
            lead_history: Vec::new(),
        };
        for (id, seat) in
            game.map().iter_ids().zip(game.iter_planets()).filter_map(|(id, home)| Some((id, home.owner?)))
        {
            details.record_stake(seat, id);
            for (sums, (_, value)) in details.homes.iter_mut().zip(ATTRIBUTES) {
                sums[seat.index()] += value(&game.map()[id]);
            }
        }
        details
    }

    fn record_stake(&mut self, seat: Seat, id: PlanetId) {
        let planet = self.planets[id.index()];
        self.invested[seat.index()] += planet.stake;
        self.captures[self.find_price_bin(&planet)].count += 1.0;
    }

    fn find_price_bin(&self, planet: &PlanetStats) -> usize {
        find_bin(PRICE_BINS, planet.stake as f64 / self.typical_price.max(1) as f64)
    }

    fn record_leaders(&mut self, game: &Match) {
        let wealth = find_leader(game, &compute_wealth(game));
        self.lead_history.extend(wealth.filter(|team| self.lead_history.last() != Some(team)));
        let compute_elapsed_fraction = |now: Time| f64::from(now - START) / f64::from(game.framing().end - START);
        while CHECKPOINTS
            .get(self.leaders.len())
            .is_some_and(|&(share, _)| compute_elapsed_fraction(game.now()) >= share)
        {
            let mut production = [0; MAX_SEATS];
            for (planet, stats) in game.iter_planets().zip(&self.planets).filter(|(planet, _)| planet.active) {
                planet.owner.iter().for_each(|seat| production[seat.index()] += u64::from(stats.production));
            }
            self.leaders.push(Leaders { wealth, production: find_leader(game, &production) });
        }
    }

    /// Whether the seat with the best homes by one attribute outscored the seat with the worst.
    fn score_better_homes(&self, game: &Match, attribute: usize) -> Option<Tally> {
        let get_sum = |seat: &Seat| self.homes[attribute][seat.index()];
        let worst = Seat::all(game.seats()).min_by_key(get_sum)?;
        let best = Seat::all(game.seats()).max_by_key(get_sum)?;
        let best_score = game.score(best);
        let worst_score = game.score(worst);
        let is_comparable = get_sum(&best) > get_sum(&worst) && game.get_team(best) != game.get_team(worst);
        is_comparable
            .then(|| Tally::one(if best_score == worst_score { 0.5 } else { f64::from(best_score > worst_score) }))
    }

    /// A price class's share of the map's production, divided by its share of the map's price.
    fn compute_relative_value(&self, class: usize) -> Tally {
        let compute_share = |amount: fn(&PlanetStats) -> u64| {
            let class_planets = self.planets.iter().filter(|planet| self.find_price_bin(planet) == class);
            class_planets.map(amount).sum::<u64>() as f64 / self.planets.iter().map(amount).sum::<u64>().max(1) as f64
        };
        let has_no_production = self.planets.iter().all(|planet| planet.production == 0);
        if has_no_production {
            Tally::default()
        } else {
            Tally::from_ratio(compute_share(|planet| planet.production.into()), compute_share(|planet| planet.stake))
        }
    }
}

impl Recorder for DetailRecorder {
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Reached(game) => self.record_leaders(game),
            Event::Ordered(seat, &Order::Stake { planet }, Ok(())) => self.record_stake(seat, planet),
            Event::Arrived(_, _, fleet, arrival) => {
                let target = self.planets[fleet.to.index()];
                self.captures[self.find_price_bin(&target)].sum += f64::from(arrival.won && arrival.before.active);
                if arrival.encounter != ArrivalKind::Battle || arrival.defenders == 0 {
                    return;
                }
                let force = find_bin(FORCE_RATIO_BINS, f64::from(arrival.attackers) / f64::from(arrival.defenders));
                let advantage = find_bin(ADVANTAGE_BINS, f64::from(arrival.power) - f64::from(target.defense));
                for fights in [&mut self.by_force[force], &mut self.by_advantage[advantage]] {
                    fights.success += Tally::from_flag(arrival.won);
                    fights.losses +=
                        Tally::from_ratio(arrival.fleet_loss.into(), arrival.compute_defender_loss().into());
                }
                if arrival.won {
                    self.one_ship_wins += Tally::from_flag(arrival.ships_after == 1);
                }
            }
            _ => {}
        }
    }
}

/// Computes each seat's wealth in one pass. A completed exit that is not yet settled still counts as a stored stake.
fn compute_wealth(game: &Match) -> [Tokens; MAX_SEATS] {
    let mut wealth = [0; MAX_SEATS];
    for (wealth, account) in wealth.iter_mut().zip(game.world().accounts()) {
        *wealth = account.wallet + account.credit;
    }
    for (id, planet) in
        game.map().iter_ids().map(|id| (id, game.world().get_stored_planet(id))).filter(|(_, planet)| planet.active)
    {
        planet.owner.iter().for_each(|seat| wealth[seat.index()] += game.map()[id].stake);
    }
    wealth
}

/// Returns the team with the highest mean of `amounts` per member, unless there is a tie.
fn find_leader(game: &Match, amounts: &[u64; MAX_SEATS]) -> Option<u8> {
    let iter_seats = || Seat::all(game.seats());
    find_best_team(game, |seat| {
        let members = iter_seats().filter(|&other| game.get_team(other) == game.get_team(seat));
        members.clone().map(|member| amounts[member.index()]).sum::<u64>() as f64 / members.count() as f64
    })
}

fn find_best_team(game: &Match, value: impl Fn(Seat) -> f64) -> Option<u8> {
    let iter_standings = || Seat::all(game.seats()).map(|seat| (value(seat), game.get_team(seat)));
    let (max_value, best) = iter_standings().max_by(|a, b| a.0.total_cmp(&b.0))?;
    iter_standings().all(|(value, team)| team == best || value < max_value).then_some(best)
}

fn find_winner(game: &Match) -> Option<u8> {
    find_best_team(game, |seat| game.score(seat))
}

/// Creates an extractor for each bin. `extract` receives the bin's index.
fn declare_histogram(
    metric: &Metric,
    bins: impl IntoIterator<Item = &'static str>,
    extract: fn(&Match, &DetailRecorder, usize) -> Tally,
) -> Vec<MetricExtractor<DetailRecorder>> {
    let create_extractor = |(bin_index, bin)| {
        let metric = Metric { name: format_bin_name(&metric.name, bin), ..metric.clone() };
        MetricExtractor::new(metric, move |game, details| extract(game, details, bin_index))
    };
    bins.into_iter().enumerate().map(create_extractor).collect()
}

/// Creates the extractors of the detailed metrics.
#[rustfmt::skip]
pub fn create_detailed_extractors() -> Vec<MetricExtractor<DetailRecorder>> {
    fn tally_leader_win(game: &Match, leader: Option<u8>) -> Tally {
        leader.map(|team| Tally::from_flag(find_winner(game) == Some(team))).unwrap_or_default()
    }
    let list_names = |bins: Bins| bins.iter().map(|&(_, name)| name);
    let declare_share = |name, denominator, help| Metric::new(name, Share, &format!("share of {denominator}"), help);
    let declare_loss_ratio = |name, help| Metric::new(name, Amount, "attackers per defender", help);
    let scalar_metrics = vec![
        MetricExtractor::new(declare_share("one_ship_wins", "captures", "Wins over another player's ships that leave a single ship."),
            |_, details: &DetailRecorder| details.one_ship_wins),
        MetricExtractor::new(Metric::new("lead_changes", Amount, "changes a match", "Times that the lead in wealth changes hands."),
            |_, details: &DetailRecorder| Tally::one(details.lead_history.len().saturating_sub(1) as f64)),
        MetricExtractor::new(declare_share("comebacks", "wins", "Wins by a player who had trailed in wealth."),
            |game, details: &DetailRecorder| {
                find_winner(game).map(|team| Tally::from_flag(details.lead_history.iter().any(|&leader| leader != team))).unwrap_or_default()
            }),
        MetricExtractor::new(declare_share("richest_share", "all tokens", "The wealth of the richest player at the end."),
            |game, _| {
                let wealth = compute_wealth(game);
                Tally::from_ratio(to_whole_tokens(wealth.into_iter().max().unwrap_or(0)), to_whole_tokens(wealth.iter().sum()))
            }),
        MetricExtractor::new_per_seat(Metric::new("return_on_stake", Signed, "tokens a token staked", "Wealth gained over all that was staked."),
            |game, details: &DetailRecorder, seat| {
                let gain = to_whole_tokens(compute_wealth(game)[seat.index()]) - to_whole_tokens(details.initial_wealth[seat.index()]);
                Tally::from_ratio(gain, to_whole_tokens(details.invested[seat.index()]))
            }),
    ];
    [
        scalar_metrics,
        declare_histogram(&declare_share("success_by_force", "attacks", "Attack success, by attackers per defender."),
            list_names(FORCE_RATIO_BINS), |_, details, bin| details.by_force[bin].success),
        declare_histogram(&declare_loss_ratio("losses_by_force", "The loss ratio, by attackers per defender."),
            list_names(FORCE_RATIO_BINS), |_, details, bin| details.by_force[bin].losses),
        declare_histogram(&declare_share("success_by_edge", "attacks", "Attack success, by attack minus defense."),
            list_names(ADVANTAGE_BINS), |_, details, bin| details.by_advantage[bin].success),
        declare_histogram(&declare_loss_ratio("losses_by_edge", "The loss ratio, by attack minus defense."),
            list_names(ADVANTAGE_BINS), |_, details, bin| details.by_advantage[bin].losses),
        declare_histogram(&declare_share("wealth_leader_wins", "leads", "Wins by the richest player at this point of the match."),
            list_names(CHECKPOINTS), |game, details, bin| tally_leader_win(game, details.leaders[bin].wealth)),
        declare_histogram(&declare_share("production_leader_wins", "leads", "Wins by the top producer at this point of the match."),
            list_names(CHECKPOINTS), |game, details, bin| tally_leader_win(game, details.leaders[bin].production)),
        declare_histogram(&declare_share("better_homes_win", "matches", "The score of the seat whose homes have more of this."),
            ATTRIBUTES.map(|(name, _)| name), |game, details, bin| details.score_better_homes(game, bin).unwrap_or_default()),
        declare_histogram(&Metric::new("captures_by_price", Amount, "captures a stake", "How often a stake is captured, by price."),
            list_names(PRICE_BINS), |_, details, bin| details.captures[bin]),
        declare_histogram(&Metric::new("value_by_price", Amount, "x the whole map", "Production per token, by price."),
            list_names(PRICE_BINS), |_, details, bin| details.compute_relative_value(bin)),
    ]
    .into_iter().flatten().collect()
}
