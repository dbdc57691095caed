//! The observation space: one seat's observation, encoded as fixed-shape arrays.
//!
//! Features are normalised to be near 1 under any rules: ships by `acquire_ships`, tokens by the map's mean stake, and
//! time and distance by one day.

use super::actions::{ActionMask, build_mask, decode_action};
use super::fleet_counts::FleetCounts;
use tiltyard_core::Seat;
use tiltyard_core::conquest::{Bounds, DAY, MAX_SEATS, Map, Observation, Order, START, Tokens};

/// The columns of [`encode_map`], which are constant during a match.
pub const MAP_FEATURES: [&str; 8] = ["x", "y", "speed", "attack", "defense", "production", "stake", "natives"];
/// The columns of [`Sheet::planets`].
pub const PLANET_FEATURES: [&str; 8] = ["mine", "side", "staked", "cleared", "ships", "exit", "inbound", "launched"];
/// The entries of [`Sheet::overall`].
pub const OVERALL_FEATURES: [&str; 5] = ["elapsed", "days_left", "days_to_exit", "funds", "rival_funds"];

/// The index of `inbound` in [`PLANET_FEATURES`].
const INBOUND_COLUMN: usize = 6;
/// The value of a planet's speed, attack or defense that is encoded as 1.
const NOMINAL_STAT: f32 = 10_000.0;

/// Returns the [`MAP_FEATURES`] of each planet.
pub fn encode_map(map: &Map) -> impl Iterator<Item = [f32; MAP_FEATURES.len()]> {
    let rules = map.rules();
    let token_scale = compute_token_scale(map);
    let ship_scale = compute_ship_scale(map);
    let days_per_distance = rules.compute_travel_time(1, NOMINAL_STAT as u32) as f32 / DAY as f32;
    map.planets().iter().map(move |stats| {
        let (x, y) = stats.get_position();
        [
            x as f32 * days_per_distance,
            y as f32 * days_per_distance,
            stats.speed as f32 / NOMINAL_STAT,
            stats.attack as f32 / NOMINAL_STAT,
            stats.defense as f32 / NOMINAL_STAT,
            rules.compute_production(stats, DAY) as f32 * ship_scale,
            stats.stake as f32 * token_scale,
            stats.natives as f32 * ship_scale,
        ]
    })
}

fn compute_ship_scale(map: &Map) -> f32 {
    1.0 / map.rules().acquire_ships as f32
}

fn compute_token_scale(map: &Map) -> f32 {
    map.planets().len() as f32 / map.planets().iter().map(|stats| stats.stake).sum::<Tokens>().max(1) as f32
}

/// The output buffers for one seat's encoded observation at one decision. Encoding overwrites every element.
pub struct Sheet<'a> {
    /// The [`PLANET_FEATURES`] of each planet.
    pub planets: &'a mut [[f32; PLANET_FEATURES.len()]],
    /// The output buffer for the values of [`OVERALL_FEATURES`].
    pub overall: &'a mut [f32; OVERALL_FEATURES.len()],
    /// The action mask of each planet.
    pub legal: &'a mut [ActionMask],
}

/// Encodes one seat's observations as arrays, and decodes its actions into orders, for one match.
pub struct View {
    ship_scale: f32,
    token_scale: f32,
    /// The `side` feature by owner: 1 for a seat on the same team, and otherwise -1.
    side_by_seat: [f32; MAX_SEATS],
    pub(super) fleet_counts: FleetCounts,
    /// The action masks of the last encoded observation.
    masks: Vec<ActionMask>,
    /// The inputs of an untouched planet's mask: the bounds, the seat's funds, and whether the game is paused.
    mask_cache_key: Option<(Bounds, Tokens, bool)>,
}

impl View {
    /// Creates the view of `observation`'s seat.
    pub fn new(observation: &Observation<'_>) -> Self {
        Self {
            ship_scale: compute_ship_scale(observation.map()),
            token_scale: compute_token_scale(observation.map()),
            side_by_seat: std::array::from_fn(
                |seat| if observation.is_on_my_team(Seat(seat as u8)) { 1.0 } else { -1.0 },
            ),
            fleet_counts: FleetCounts::from_observation(observation),
            masks: vec![ActionMask::default(); observation.iter_planets().len()],
            mask_cache_key: None,
        }
    }

    /// Encodes `observation` into `sheet`.
    ///
    /// # Panics
    /// If `sheet` is sized for another number of planets.
    pub fn encode_observation(&mut self, observation: &Observation<'_>, sheet: &mut Sheet<'_>) {
        self.fleet_counts = FleetCounts::from_observation(observation);
        self.write_features(observation, sheet);
    }

    /// Appends the orders of `action` to `orders`, for the decision that was last encoded. Illegal moves are ignored.
    ///
    /// # Panics
    /// May panic if [`check_actions`](super::check_actions) rejects `action`.
    #[inline]
    pub fn decode_action(&self, observation: &Observation<'_>, action: &[i64], orders: &mut Vec<Order>) {
        decode_action(observation, &self.masks, action, orders);
    }

    /// As [`View::encode_observation`], but `self.fleet_counts` must already be current.
    pub(super) fn write_features(&mut self, observation: &Observation<'_>, sheet: &mut Sheet<'_>) {
        let map = observation.map();
        let rules = observation.rules();
        let now = observation.now();
        let end = observation.framing().end;
        let get_funds = |seat| observation.get_wallet(seat) + observation.compute_withdrawable(seat);
        let own_funds = get_funds(observation.seat());
        let is_paused = rules.is_paused(now);
        let can_stake = |id| map[id].stake <= own_funds && observation.compute_garrison_if_staked(id).is_some();
        // Most planets are untouched, so every row is initialised to that state and the touched ones are overwritten.
        sheet.planets.fill([0.0; PLANET_FEATURES.len()]);
        let cache_key = Some((observation.bounds(), own_funds, is_paused));
        if std::mem::replace(&mut self.mask_cache_key, cache_key) != cache_key {
            for (mask, id) in self.masks.iter_mut().zip(map.iter_ids()) {
                *mask = build_mask(can_stake(id), false, false);
            }
        }
        let own_seat = Some(observation.seat());
        let exit_progress_per_second = 1.0 / rules.exit_duration.max(1) as f32;
        let masks = &mut self.masks[..map.planets().len()];
        let rows = &mut sheet.planets[..map.planets().len()];
        for (id, planet) in observation.iter_modified_planets() {
            let is_own = planet.owner == own_seat;
            let is_stake_candidate = !planet.active & (is_own | (planet.ships == 0));
            let is_controllable = is_own & !planet.is_exiting();
            masks[id.index()] = build_mask(
                is_stake_candidate && can_stake(id),
                is_controllable & planet.active,
                is_controllable & (planet.ships > 0) & !is_paused,
            );
            rows[id.index()] = [
                is_own.into(),
                planet.owner.map_or(0.0, |owner| self.side_by_seat[owner.index()]),
                planet.active.into(),
                (!rules.is_defended_by_natives(&map[id], &planet)).into(),
                planet.ships as f32 * self.ship_scale,
                if planet.is_exiting() { (now - planet.exit_start) as f32 * exit_progress_per_second } else { 0.0 },
                0.0,
                self.fleet_counts.get_launched_ships(id) as f32 * self.ship_scale,
            ];
        }
        for (id, ships) in self.fleet_counts.iter_inbound_ships() {
            rows[id.index()][INBOUND_COLUMN] = ships as f32 * self.ship_scale;
        }
        sheet.legal.copy_from_slice(masks);
        let rivals = Seat::all(observation.get_seat_count()).filter(|&seat| !observation.is_on_my_team(seat));
        *sheet.overall = [
            (now - START) as f32 / (end - START) as f32,
            (end - now) as f32 / DAY as f32,
            (i64::from(end - now) - i64::from(rules.exit_duration)) as f32 / DAY as f32,
            own_funds as f32 * self.token_scale,
            rivals.map(get_funds).max().unwrap_or(0) as f32 * self.token_scale,
        ];
    }
}
