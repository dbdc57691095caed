//! The travel graph between staked planets, which are a small and slowly changing subset of the map.

use tiltyard_core::conquest::{Map, Planet, PlanetId, Time};

/// The maximum number of edges per planet, so that the cost is linear in the number of planets.
const MAX_EDGES: usize = 128;

/// A route to the staked planet `to`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: PlanetId,
    pub travel_time: Time,
}

/// Adjacency lists from any planet to its nearest staked planets.
#[derive(Debug, Default)]
pub struct PlanetGraph {
    staked_ids: Vec<PlanetId>,
    /// Whether each planet is staked, indexed by id.
    is_staked: Vec<bool>,
    /// The outgoing edges of each planet, computed lazily.
    edges: Vec<Vec<Edge>>,
}

impl PlanetGraph {
    /// Invalidates the edges if the set of staked `planets` has changed.
    pub fn update_staked_planets(&mut self, planets: &[Planet]) {
        if !self.is_staked.iter().copied().eq(planets.iter().map(|planet| planet.active)) {
            self.is_staked = planets.iter().map(|planet| planet.active).collect();
            self.edges.resize_with(planets.len(), Vec::new);
            self.staked_ids.clear();
            self.staked_ids.extend((0..planets.len() as u16).map(PlanetId).filter(|&id| planets[id.index()].active));
            self.edges.iter_mut().for_each(Vec::clear);
        }
    }

    /// The ids of all staked planets.
    #[inline]
    pub fn staked_ids(&self) -> &[PlanetId] {
        &self.staked_ids
    }

    /// The edges from `from` to staked planets, shortest first.
    #[inline]
    pub fn get_edges(&mut self, map: &Map, from: PlanetId) -> &[Edge] {
        if self.edges[from.index()].is_empty() {
            self.build_edges(map, from);
        }
        &self.edges[from.index()]
    }

    fn build_edges(&mut self, map: &Map, from: PlanetId) {
        let to_edge = |&to: &PlanetId| Edge { to, travel_time: map.get_travel_time(from, to) };
        let staked_neighbours = map.neighbours(from).iter().filter(|to| self.is_staked[to.index()]);
        let other_count = self.staked_ids.len() - usize::from(self.is_staked[from.index()]);
        self.edges[from.index()].extend(staked_neighbours.take(other_count.min(MAX_EDGES)).map(to_edge));
    }
}
