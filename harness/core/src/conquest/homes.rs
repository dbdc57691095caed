//! Selects home planets, so that seats are far apart and homes have similar prices.

use super::{Map, PlanetId, compute_distance};
use crate::Rng;
use rand::seq::SliceRandom;

/// Selects `homes_per_seat` planets for each of `seat_count` seats. `map` must be sorted by distance from the origin,
/// and must have enough planets.
pub(super) fn select_homes(map: &Map, seat_count: usize, homes_per_seat: usize, rng: &mut Rng) -> Vec<Vec<PlanetId>> {
    let mut pool = list_candidates(map, seat_count * homes_per_seat);
    pool.shuffle(rng);
    let compute_separation = |a: PlanetId, b: PlanetId| compute_distance(map[a].get_position(), map[b].get_position());

    // Each seat's first home maximises the distance to the earlier first homes. The first seat's is the farthest from a
    // random planet.
    let start = pool[0];
    let mut homes: Vec<Vec<PlanetId>> = Vec::with_capacity(seat_count);
    for _ in 0..seat_count {
        let compute_clearance = |id| {
            homes
                .iter()
                .map(|homes| compute_separation(homes[0], id))
                .min()
                .unwrap_or_else(|| compute_separation(start, id))
        };
        homes.push(vec![remove_min_by_key(&mut pool, |id| std::cmp::Reverse(compute_clearance(id)))]);
    }
    // Snake draft: each seat takes the planet nearest to its first home, and the order reverses every round.
    for _ in 1..homes_per_seat {
        homes.reverse();
        for homes in &mut homes {
            homes.push(remove_min_by_key(&mut pool, |id| compute_separation(homes[0], id)));
        }
    }
    // Shuffle, so that any advantage from the draft order goes to a random seat.
    homes.shuffle(rng);
    homes
}

/// The inner planets whose price is nearest to the median: 1.5 times `required_count`, plus ties.
fn list_candidates(map: &Map, required_count: usize) -> Vec<PlanetId> {
    let radius = 4 * u64::from(map.rules().initial_space);
    let inner_count =
        map.planets().iter().take_while(|planet| compute_distance((0, 0), planet.get_position()) < radius).count();
    let mut pool: Vec<PlanetId> =
        map.iter_ids().take(inner_count.min(map.planets().len() / 2).max(2 * required_count)).collect();
    pool.sort_unstable_by_key(|&id| (map[id].stake, id));
    let median = map[pool[pool.len() / 2]].stake;
    let compute_price_gap = |id: PlanetId| map[id].stake.abs_diff(median);
    pool.sort_unstable_by_key(|&id| (compute_price_gap(id), id));
    let max_price_gap = compute_price_gap(pool[(required_count + required_count / 2).min(pool.len()) - 1]);
    pool.retain(|&id| compute_price_gap(id) <= max_price_gap);
    pool
}

fn remove_min_by_key<K: Ord>(pool: &mut Vec<PlanetId>, key: impl Fn(PlanetId) -> K) -> PlanetId {
    let index = (0..pool.len()).min_by_key(|&index| key(pool[index])).expect("there are enough planets for all homes");
    pool.swap_remove(index)
}
