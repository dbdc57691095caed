//! The audit's questions about conquest.eth.

mod economy;
mod formula;
mod mechanics;
mod mirrors;
mod parameter_sweeps;

use super::Conquest;
use super::details::format_bin_name;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Control, Player, Result, Value, Values, conquest};
use tiltyard_runner::{Bout, Matches};
use tiltyard_stats::Estimate;
use tiltyard_studies::{
    audit::{AuditMatchCounts, Audited, Hearing, Question},
    charts::EstimateRow,
    context::distribute_seeds,
    setup::Setup,
};

impl Audited for Conquest {
    fn questions(&self, setup: &Setup) -> Result<Vec<Box<dyn Question>>> {
        Ok(vec![
            Box::new(parameter_sweeps::SizeFactorQuestion::new(setup)?),
            Box::new(parameter_sweeps::SpreadQuestion::new(setup)?),
            Box::new(formula::FightQuestion),
            Box::new(mechanics::MechanicQuestion::new(setup)?),
            Box::new(mirrors::MirrorMatchQuestion),
            Box::new(economy::EconomyQuestion),
            Box::new(crate::combat_models::CombatModelQuestion),
        ])
    }

    fn get_default_match_counts(&self) -> AuditMatchCounts {
        // With the default players this is 400 maps, which estimates each score to within 3 percentage points.
        AuditMatchCounts { round_robin: 4800, skill: 520 }
    }
}

/// Resolves the rules of a study's `setup` into the game's own setup.
fn resolve_game_setup(setup: &Setup) -> Result<conquest::Setup> {
    conquest::Setup::new(&setup.rules.base, &setup.rules.set)
}

fn build_values<const N: usize>(assignments: [(&str, Value); N]) -> Values {
    assignments.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Copies `setup`, with `seat_count` seats and no teams.
fn build_free_for_all(setup: &Setup, seat_count: usize) -> Result<Setup> {
    let mut setup = setup.clone();
    setup.rules.set.remove("teams");
    if resolve_game_setup(&setup)?.get_seat_count() != seat_count {
        setup.rules.set.extend(build_values([("seats", Value::Whole(seat_count as i64))]));
    }
    Ok(setup)
}

/// Selects the players that are built-in bots, or the default players if none is. An external program can be neither
/// copied nor ablated.
fn select_builtin_bots(setup: &Setup) -> Vec<Player> {
    let is_bot = |player: &&Player| matches!(player.control, Control::Bot { .. });
    let bots: Vec<Player> = setup.players.iter().filter(is_bot).cloned().collect();
    if bots.is_empty() { setup.arena.default_players(&setup.rules) } else { bots }
}

/// Divides `match_count` among `bouts` with disjoint seed ranges, so that their pooled estimate has the most seeds.
fn assign_disjoint_seeds(bouts: Vec<Bout>, match_count: u64) -> Vec<Bout> {
    let mut bouts = distribute_seeds(bouts, 0, match_count);
    for (index, bout) in (0..).zip(&mut bouts) {
        bout.seeds = index * bout.seeds.end..(index + 1) * bout.seeds.end;
    }
    bouts
}

/// Collects the estimate of each bin of `histogram` that has observations.
fn collect_bins(
    measures: &Measures,
    histogram: &str,
    bin_names: impl IntoIterator<Item = &'static str>,
) -> Vec<(String, Estimate)> {
    bin_names
        .into_iter()
        .filter_map(|bin| Some((bin.to_owned(), measures.get(&format_bin_name(histogram, bin))?)))
        .collect()
}

/// Converts `bins` to rows of the metric `histogram`, with the bin's name in the column `bin`.
fn build_bin_rows(histogram: &str, bins: &[(String, Estimate)]) -> Vec<EstimateRow> {
    bins.iter().map(|(bin, estimate)| EstimateRow::new(histogram, *estimate).with_parameter("bin", bin)).collect()
}

/// Adds a replay of a match whose own value of `metric` satisfies `predicate`, and returns its path.
fn add_replay_where(
    hearing: &mut Hearing<'_>,
    matches: &Matches,
    metric: &str,
    predicate: impl Fn(f64) -> bool,
) -> Result<Option<String>> {
    hearing.add_replay(matches, |played, row| {
        let entry = played.list_tally_keys().zip(row.iter_tallies()).find(|((declared, _), _)| declared.name == metric);
        entry.is_some_and(|(_, tally)| tally.count > 0.0 && predicate(tally.sum / tally.count))
    })
}

fn extract_estimates(rows: &[(String, Estimate)]) -> Vec<Estimate> {
    rows.iter().map(|&(_, estimate)| estimate).collect()
}
