//! The stored form of a planet, with the cached values that the fast paths use.
//!
//! The caches hold only values derived from the rules. Property tests compare each fast path with the general path.

use super::{Era, HOUR, MAX_FLEET, MAX_GARRISON, Map, Planet, PlanetId, PlanetStats, Rules, Ships, Time};
use crate::Seat;

/// The number of fractional bits in [`PlanetSlot::growth_rate`].
const FRACTION_BITS: u32 = 44;
const NO_SEAT: Seat = Seat(u8::MAX);

/// A planet's stored state, with a copy of its stats so that one lookup finds both.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlanetSlot {
    pub stats: PlanetStats,
    /// After changing the owner, stake or exit, call [`PlanetSlot::update_growth_cache`].
    pub planet: Planet,
    /// The owner if the garrison is a linear function of time with slope `growth_rate`; otherwise `NO_SEAT`.
    linear_owner: Seat,
    /// Ships per second in fixed point, rounded up. Over any [`Time`] the error is below 1/3,600 of a ship, so the
    /// rounded result is exact.
    growth_rate: u64,
    pub cached_route: CachedRoute,
}

/// The route of the last fleet that left a planet on the fast path. Consecutive fleets often share a destination.
#[derive(Clone, Copy, Debug)]
pub(super) struct CachedRoute {
    /// The destination's id, or `u32::MAX` for none.
    to: u32,
    pub travel_time: Time,
    /// A fleet with fewer ships loses to the destination's natives. 0 if the destination is modified.
    pub defeat_threshold: Ships,
}

impl CachedRoute {
    pub const NONE: Self = Self { to: u32::MAX, travel_time: 0, defeat_threshold: 0 };

    #[inline(always)]
    pub fn has_destination(&self, planet: PlanetId) -> bool {
        self.to == u32::from(planet.0)
    }

    /// Computes the route from `from` to `to`. `target` is the slot of `to`.
    pub fn from_endpoints(map: &Map, from: PlanetId, to: PlanetId, target: &PlanetSlot) -> Self {
        let PlanetStats { natives, defense, .. } = target.stats;
        let compute_break_even_ships = || {
            (map.rules().size_factor.compute_break_even_ratio(map[from].attack, defense) * f64::from(natives)) as Ships
        };
        let hopeless_threshold = if target.planet.is_unmodified() { compute_break_even_ships() } else { 0 };
        Self { to: to.0.into(), travel_time: map.get_travel_time(from, to), defeat_threshold: hopeless_threshold }
    }
}

impl PlanetSlot {
    pub fn from_stats(stats: PlanetStats) -> Self {
        Self {
            stats,
            planet: Planet::default(),
            linear_owner: NO_SEAT,
            growth_rate: 0,
            cached_route: CachedRoute::NONE,
        }
    }

    /// Recomputes `linear_owner` and `growth_rate` from the stored planet.
    #[inline]
    pub fn update_growth_cache(&mut self, rules: &Rules) {
        let Self { stats, planet, .. } = self;
        let is_linear = rules.era == Era::Alpha && rules.compute_cap(stats).is_none() && !planet.is_exiting();
        self.linear_owner = planet.owner.filter(|_| is_linear).unwrap_or(NO_SEAT);
        let hourly_production = if planet.active { rules.compute_production(stats, HOUR) } else { 0 };
        let quotient = hourly_production / u64::from(HOUR);
        let remainder = hourly_production % u64::from(HOUR);
        self.growth_rate = (quotient << FRACTION_BITS) + (remainder << FRACTION_BITS).div_ceil(HOUR.into());
    }

    #[inline(always)]
    pub fn has_linear_owner(&self, seat: Seat) -> bool {
        self.linear_owner == seat
    }

    /// The garrison at `now` of a planet with linear growth, before [`MAX_GARRISON`] is applied.
    #[inline(always)]
    fn compute_linear_garrison(&self, now: Time) -> u64 {
        let elapsed = u64::from(now).wrapping_sub(self.planet.last_updated.into()) << (64 - FRACTION_BITS);
        u64::from(self.planet.ships) + ((u128::from(elapsed) * u128::from(self.growth_rate)) >> 64) as u64
    }

    /// Equivalent to [`Rules::advance_planet`]. `now` must not precede the planet's `last_updated`.
    #[inline(always)]
    pub fn compute_state_at(&self, map: &Map, now: Time) -> Planet {
        if self.linear_owner == NO_SEAT {
            return map.rules().advance_planet(&self.stats, &self.planet, now);
        }
        let owner = Some(self.linear_owner);
        let ships = self.compute_linear_garrison(now).min(MAX_GARRISON.into()) as Ships;
        Planet { owner, active: self.planet.active, ships, last_updated: now, ..Planet::default() }
    }

    /// The garrison of a planet with linear growth after `ships` leave. `None` if either count needs the general path's
    /// checks.
    #[inline(always)]
    pub fn compute_remaining_ships(&self, ships: Ships, now: Time) -> Option<Ships> {
        let garrison =
            Some(self.compute_linear_garrison(now)).filter(|&garrison| garrison <= MAX_FLEET.into())? as Ships;
        (ships.wrapping_sub(1) < garrison).then(|| garrison - ships)
    }
}
