//! The constant data of a match (rules, planet stats and travel times), and the staking bounds.

use super::{PlanetId, PlanetStats, Rules, Time};
use serde::Serialize;
use std::{ops::Index, sync::OnceLock};

/// The Euclidean distance between two positions, in quarter cells, rounded down.
#[inline]
pub fn compute_distance(from: (i64, i64), to: (i64, i64)) -> u64 {
    let delta_x = from.0.abs_diff(to.0);
    let delta_y = from.1.abs_diff(to.1);
    // A floating-point square root is much faster, and is exact in this range.
    if delta_x | delta_y < 1 << 15 {
        return u64::from(f64::from((delta_x * delta_x + delta_y * delta_y) as u32).sqrt() as u16);
    }
    std::hint::cold_path();
    (u128::from(delta_x).pow(2) + u128::from(delta_y).pow(2)).isqrt() as u64
}

/// The planets of a match and its rules. Index it by [`PlanetId`] to get a planet's [`PlanetStats`].
#[derive(Debug)]
pub struct Map {
    rules: Rules,
    planets: Vec<PlanetStats>,
    /// The planets' positions in a dense array, which makes building a route table faster on a large map.
    positions: Vec<(i64, i64)>,
    /// Computed lazily, because on a large map most planets never send a fleet.
    routes: Vec<OnceLock<RouteTable>>,
}

/// The travel times and neighbour order from one planet.
#[derive(Debug)]
struct RouteTable {
    travel_times: Box<[Time]>,
    nearest_first: Box<[PlanetId]>,
}

impl Map {
    /// The maximum number of planets in a map.
    pub const MAX_PLANETS: usize = 4096;

    /// Creates a map in which each planet's id is its index in `planets`.
    ///
    /// # Panics
    /// If `planets` has more than [`Map::MAX_PLANETS`] elements.
    pub fn new(rules: Rules, planets: Vec<PlanetStats>) -> Self {
        assert!(
            planets.len() <= Self::MAX_PLANETS,
            "a map has {} planets; expected at most {}",
            planets.len(),
            Self::MAX_PLANETS
        );
        let (positions, routes) = planets.iter().map(|planet| (planet.get_position(), OnceLock::new())).unzip();
        Self { rules, planets, positions, routes }
    }

    /// The rules that the map was generated for.
    #[inline]
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The stats of every planet, in id order.
    #[inline]
    pub fn planets(&self) -> &[PlanetStats] {
        &self.planets
    }

    /// Iterates over the ids of all planets.
    #[inline]
    pub fn iter_ids(&self) -> impl DoubleEndedIterator<Item = PlanetId> + ExactSizeIterator + Clone + use<> {
        (0..self.planets.len() as u16).map(PlanetId)
    }

    /// The travel time in seconds. It uses the speed of `from`, so it is not symmetric.
    #[inline(always)]
    pub fn get_travel_time(&self, from: PlanetId, to: PlanetId) -> Time {
        self.get_route_table(from).travel_times[to.index()]
    }

    /// All planets except `planet`, sorted by distance from it and then by id.
    #[inline]
    pub fn neighbours(&self, planet: PlanetId) -> &[PlanetId] {
        &self.get_route_table(planet).nearest_first
    }

    #[inline(always)]
    fn get_route_table(&self, from: PlanetId) -> &RouteTable {
        self.routes[from.index()].get_or_init(|| self.build_route_table(from))
    }

    #[inline(never)]
    fn build_route_table(&self, from: PlanetId) -> RouteTable {
        let origin = self.positions[from.index()];
        let speed = self[from].speed;
        let rules = self.rules;
        let mut keys = vec![0; self.planets.len()];
        let mut travel_times = vec![0; self.planets.len()].into_boxed_slice();
        for (id, ((key, seconds), &position)) in keys.iter_mut().zip(&mut travel_times).zip(&self.positions).enumerate()
        {
            let distance = compute_distance(origin, position);
            *key = distance << 16 | id as u64;
            *seconds = Time::try_from(rules.compute_travel_time(distance, speed)).unwrap_or(Time::MAX);
        }
        keys.remove(from.index());
        // A radix sort is faster on a large map, and slower on a small one.
        if keys.len() > 128 {
            radsort::sort_by_key(&mut keys, |key| u32::try_from(key >> 16).unwrap_or(u32::MAX));
        } else {
            keys.sort_unstable();
        }
        RouteTable { travel_times, nearest_first: keys.iter().map(|&key| PlanetId(key as u16)).collect() }
    }
}

impl Index<PlanetId> for Map {
    type Output = PlanetStats;

    #[inline]
    fn index(&self, planet: PlanetId) -> &PlanetStats {
        &self.planets[planet.index()]
    }
}

/// The region in which planets may be staked, in cells from the origin in each direction. It does not restrict fleets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bounds {
    /// The extent in the negative x direction.
    pub min_x: u32,
    /// The extent in the positive x direction.
    pub max_x: u32,
    /// The extent in the negative y direction.
    pub min_y: u32,
    /// The extent in the positive y direction.
    pub max_y: u32,
}

impl Bounds {
    /// The bounds before the first stake.
    pub fn from_rules(rules: &Rules) -> Self {
        let space = rules.initial_space;
        Self { min_x: space, max_x: space, min_y: space, max_y: space }
    }

    /// Whether `planet` is inside the bounds.
    #[inline]
    pub fn contains(&self, planet: &PlanetStats) -> bool {
        { *self }.select_extents_mut(planet).iter().all(|(extent, coordinate)| coordinate <= *extent)
    }

    pub(super) fn expand_around(&mut self, planet: &PlanetStats, delta: u32) {
        for (extent, coordinate) in self.select_extents_mut(planet) {
            *extent = coordinate.saturating_add(delta).max(*extent);
        }
    }

    /// The two extents that apply to `planet`, each with the planet's absolute coordinate on that axis.
    #[inline]
    fn select_extents_mut(&mut self, planet: &PlanetStats) -> [(&mut u32, u32); 2] {
        [
            (if planet.x < 0 { &mut self.min_x } else { &mut self.max_x }, planet.x.unsigned_abs()),
            (if planet.y < 0 { &mut self.min_y } else { &mut self.max_y }, planet.y.unsigned_abs()),
        ]
    }
}
