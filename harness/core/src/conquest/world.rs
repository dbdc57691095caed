//! The state that the contracts store, and every action on it except fleet resolution.

use super::live_records::{CombinedAttackLog, RecentDepartures};
use super::planet_slot::{CachedRoute, PlanetSlot};
use super::rejection::ensure_rule;
use super::{
    AllianceId, Bounds, Dispatch, Fleet, GiftFilter, MAX_FLEET, MAX_SEATS, Map, Memberships, Planet, PlanetId,
};
use super::{Rejection, Rules, Ships, Time, Tokens};
use crate::Seat;
use std::sync::Arc;

/// One player's funds and alliances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    /// The amount available for staking.
    pub wallet: Tokens,
    /// The stakes of completed exits that have been recorded but not withdrawn.
    pub credit: Tokens,
    /// The player's alliances.
    pub alliances: Memberships,
}

/// The state that the contracts store. It is updated lazily: an action advances only the planets that it affects.
///
/// Each action takes the time `now`, which must be positive and must not decrease between calls. The acting seat must
/// exist in the world. A rejected action does not change the state.
#[derive(Debug)]
pub struct World {
    pub(super) map: Arc<Map>,
    pub(super) slots: Vec<PlanetSlot>,
    /// The planets that are modified, sorted by id. On a large map these are a small subset.
    pub(super) non_virgin_ids: Vec<PlanetId>,
    /// The planets that were staked, captured or transferred since the match last cleared this list.
    pub(super) claimed: Vec<PlanetId>,
    pub(super) accounts: Vec<Account>,
    bounds: Bounds,
    pub(super) recent_departures: RecentDepartures,
    pub(super) combined_attacks: CombinedAttackLog,
}

impl World {
    /// Creates a world of unmodified planets, with one seat for each element of `wallets`.
    ///
    /// # Panics
    /// If `wallets` has more than [`MAX_SEATS`] elements.
    pub fn new(map: Arc<Map>, wallets: &[Tokens]) -> Self {
        assert!(wallets.len() <= MAX_SEATS, "a world has {} seats; expected at most {MAX_SEATS}", wallets.len());
        Self {
            slots: map.planets().iter().copied().map(PlanetSlot::from_stats).collect(),
            non_virgin_ids: Vec::new(),
            claimed: Vec::new(),
            accounts: wallets.iter().map(|&wallet| Account { wallet, ..Account::default() }).collect(),
            bounds: Bounds::from_rules(map.rules()),
            recent_departures: RecentDepartures::new(&map),
            combined_attacks: CombinedAttackLog::default(),
            map,
        }
    }

    /// The planets' stats and the rules.
    #[inline]
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// The stored state of planet `id`, as of the last action that affected it.
    #[inline]
    pub fn get_stored_planet(&self, id: PlanetId) -> &Planet {
        &self.slots[id.index()].planet
    }

    /// A copy of the state of `planet`, advanced to `now`. The stored state does not change.
    #[inline(always)]
    pub fn get_planet_at(&self, planet: PlanetId, now: Time) -> Planet {
        self.slots[planet.index()].compute_state_at(&self.map, now)
    }

    /// The accounts, indexed by seat.
    #[inline]
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// The region in which planets may be staked.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Iterates over the planets of `seat` whose exit is complete at `now` but not yet credited.
    pub fn iter_exited_planets(&self, seat: Seat, now: Time) -> impl Iterator<Item = PlanetId> {
        self.non_virgin_ids.iter().copied().filter(move |&id| self.has_exited(seat, id, now))
    }

    fn has_exited(&self, seat: Seat, id: PlanetId, now: Time) -> bool {
        let planet = self.get_stored_planet(id);
        self.map.rules().is_exit_complete(planet, now) && planet.owner == Some(seat)
    }

    /// Validates a stake without making it, and returns the resulting garrison.
    ///
    /// # Errors
    /// If the rules would reject the stake. The wallet is not checked.
    pub fn validate_stake(&self, seat: Seat, id: PlanetId, now: Time) -> Result<Ships, Rejection> {
        self.find_planet(id)?;
        let rules = self.map.rules();
        let planet = self.get_planet_at(id, now);
        ensure_rule(!rules.is_paused(now), Rejection::Paused)?;
        ensure_rule(!planet.active, Rejection::AlreadyStaked)?;
        ensure_rule(planet.ships == 0 || planet.owner == Some(seat), Rejection::Occupied)?;
        ensure_rule(self.bounds.contains(&self.map[id]), Rejection::OutOfBounds)?;
        rules.compute_garrison_after_stake(&self.map[id], &planet).ok_or(Rejection::NativesTooStrong)
    }

    /// Stakes a planet from the wallet of `seat`, and expands the bounds.
    ///
    /// # Errors
    /// As [`World::validate_stake`], or if the wallet holds less than the stake.
    pub fn stake_planet(&mut self, seat: Seat, id: PlanetId, now: Time) -> Result<(), Rejection> {
        let ships = self.validate_stake(seat, id, now)?;
        ensure_rule(self.accounts[seat.index()].wallet >= self.map[id].stake, Rejection::InsufficientFunds)?;
        self.place_stake(seat, id, ships, now);
        self.bounds.expand_around(&self.map[id], self.map.rules().expansion_delta);
        Ok(())
    }

    /// Charges `seat` for planet `id` and stakes it with a garrison of `ships`, without validation.
    pub(super) fn place_stake(&mut self, seat: Seat, id: PlanetId, ships: Ships, now: Time) {
        let rules = self.map.rules();
        let stats = &self.map[id];
        let before = self.get_planet_at(id, now);
        let mut planet = Planet { owner: Some(seat), active: true, ships, ..before };
        if rules.is_live() {
            planet.overflow = match rules.compute_cap(stats) {
                _ if before.ships == 0 => 0,
                Some(cap) => ships.saturating_sub(cap),
                None => before.overflow,
            };
            planet.upkeep =
                -(rules.compute_upkeep_share(rules.compute_nominal_cap(stats).into()) as i64) - i64::from(ships);
        }
        self.accounts[seat.index()].wallet -= stats.stake;
        self.claimed.push(id);
        self.store_and_reindex(id, planet, now);
    }

    /// Launches a fleet, which the caller later passes to [`World::resolve_fleet`]. `order.delay` is ignored.
    ///
    /// # Errors
    /// If a planet, seat, ship count or option is invalid, `sender` cannot send from the origin, or the game is paused.
    #[inline(always)]
    pub fn send_fleet(&mut self, sender: Seat, order: &Dispatch, now: Time) -> Result<Fleet, Rejection> {
        ensure_rule(self.map.rules().is_live() || !order.requires_live_rules(sender), Rejection::NotInTheseRules)?;
        let &Dispatch { from, to, ships, gift, filter, wanted, .. } = order;
        let stored = self.find_planet(from)?;
        self.find_planet(to)?;
        ensure_rule(from != to, Rejection::SamePlanet)?;
        ensure_rule((1..=MAX_FLEET).contains(&ships), Rejection::BadFleetSize)?;
        ensure_rule(stored.owner == Some(sender), Rejection::NotOwner)?;
        ensure_rule(!stored.is_exiting(), Rejection::Exiting)?;
        let owner = order.owner.unwrap_or(sender);
        let rules = self.map.rules();
        let PlanetSlot { stats, planet: stored, .. } = &self.slots[from.index()];
        let cap = rules.compute_cap(stats);
        let mut origin = rules.advance_planet(stats, stored, now);
        origin.ships = origin.ships.checked_sub(ships).ok_or(Rejection::TooFewShips)?;
        let mut advance_credit = 0;
        if rules.is_live() {
            ensure_rule(!rules.is_paused(now), Rejection::Paused)?;
            self.check_seat(owner)?;
            if let GiftFilter::Player(seat) = filter {
                self.check_seat(seat)?;
            }
            if let Some(cap) = cap {
                origin.overflow = origin.overflow.saturating_sub(ships);
                if origin.active && origin.ships < cap {
                    advance_credit = ships.min(cap - origin.ships);
                    origin.upkeep = (origin.upkeep + i64::from(advance_credit)).min(cap.into());
                }
            }
            self.recent_departures.record_departure(from, ships, now)?;
        }
        self.slots[from.index()].planet = origin;
        let earliest = now.saturating_add(self.map.get_travel_time(from, to));
        Ok(Fleet { sender, owner, from, to, ships, launch: now, earliest, wanted, gift, filter, advance_credit })
    }

    /// The fast path of [`World::send_fleet`], for a fleet without options from a planet with linear growth. Returns
    /// the fleet, and whether it is a certain defeat by natives. Returns `None`, without changing any planet, if the
    /// general path must execute or reject the order.
    #[inline(always)]
    pub(super) fn try_send_fast(
        &mut self,
        sender: Seat,
        from: PlanetId,
        to: PlanetId,
        ships: Ships,
        now: Time,
    ) -> Option<(Fleet, bool)> {
        let mut slot = self.slots.get_mut(from.index()).filter(|slot| slot.has_linear_owner(sender))?;
        let remaining_ships = slot.compute_remaining_ships(ships, now)?;
        if !slot.cached_route.has_destination(to) {
            slot = self.update_cached_route(from, to)?;
        }
        let earliest = now.checked_add(slot.cached_route.travel_time)?;
        slot.planet.ships = remaining_ships;
        slot.planet.last_updated = now;
        let fleet = Fleet { sender, owner: sender, from, to, ships, launch: now, earliest, ..Fleet::default() };
        Some((fleet, ships < slot.cached_route.defeat_threshold))
    }

    #[cold]
    fn update_cached_route(&mut self, from: PlanetId, to: PlanetId) -> Option<&mut PlanetSlot> {
        let cached_route =
            CachedRoute::from_endpoints(&self.map, from, to, self.slots.get(to.index()).filter(|_| to != from)?);
        let slot = &mut self.slots[from.index()];
        slot.cached_route = cached_route;
        Some(slot)
    }

    /// Clears each planet's cached route, because it would leak the destination of the planet's last fleet.
    pub(super) fn clear_cached_routes(&mut self) {
        self.non_virgin_ids.iter().for_each(|id| self.slots[id.index()].cached_route = CachedRoute::NONE);
    }

    /// Starts the exit of planet `id`.
    ///
    /// # Errors
    /// If the planet does not exist, is not staked, is not owned by `seat`, or is already exiting.
    pub fn begin_exit(&mut self, seat: Seat, id: PlanetId, now: Time) -> Result<(), Rejection> {
        let stored = self.find_planet(id)?;
        ensure_rule(stored.active, Rejection::NotStaked)?;
        ensure_rule(stored.owner == Some(seat), Rejection::NotOwner)?;
        ensure_rule(!stored.is_exiting(), Rejection::Exiting)?;
        let slot = &mut self.slots[id.index()];
        slot.planet.exit_start = now;
        slot.update_growth_cache(self.map.rules());
        Ok(())
    }

    /// Credits the completed exits among `planets`, and moves all credit of `seat` to its wallet. Returns the amount
    /// moved.
    ///
    /// # Errors
    /// If a planet does not exist, or has a completed exit of another player.
    pub fn withdraw_credit(&mut self, seat: Seat, planets: &[PlanetId], now: Time) -> Result<Tokens, Rejection> {
        for &id in planets {
            let stored = self.find_planet(id)?;
            ensure_rule(
                !self.map.rules().is_exit_complete(stored, now) || stored.owner == Some(seat),
                Rejection::NotOwner,
            )?;
        }
        Ok(self.collect_exits(seat, planets.iter().copied(), now))
    }

    /// As [`World::withdraw_credit`], but skips other players' exits.
    pub(super) fn collect_exits(&mut self, seat: Seat, planets: impl Iterator<Item = PlanetId>, now: Time) -> Tokens {
        for id in planets {
            if self.has_exited(seat, id, now) {
                self.store_planet(id, self.get_planet_at(id, now), now);
            }
        }
        let account = &mut self.accounts[seat.index()];
        account.wallet += account.credit;
        std::mem::take(&mut account.credit)
    }

    /// Transfers planet `id` from `seat` to `recipient`.
    ///
    /// # Errors
    /// If the era is not live, the game is paused, the planet or `recipient` does not exist, or `seat` is not the
    /// owner.
    pub fn transfer_planet(&mut self, seat: Seat, recipient: Seat, id: PlanetId, now: Time) -> Result<(), Rejection> {
        let rules = self.require_live_rules()?;
        self.find_planet(id)?;
        self.check_seat(recipient)?;
        ensure_rule(!rules.is_paused(now), Rejection::Paused)?;
        let mut planet = self.get_planet_at(id, now);
        ensure_rule(planet.owner == Some(seat), Rejection::NotOwner)?;
        // The contract taxes transfers between allies and exempts all others, although its authors intended the
        // reverse.
        if self.is_trusted_at(seat, recipient, now.saturating_sub(Rules::TRANSFER_ALLIANCE_AGE)) {
            planet.ships -= rules.compute_tax(planet.ships);
        }
        self.claimed.push(id);
        self.store_planet(id, Planet { owner: Some(recipient), ..planet }, now);
        Ok(())
    }

    /// Adds `seat` to `alliance`.
    ///
    /// # Errors
    /// If the era is not live, or `seat` is already in `alliance` or in four alliances.
    pub fn join_alliance(&mut self, seat: Seat, alliance: AllianceId, now: Time) -> Result<(), Rejection> {
        self.require_live_rules()?;
        self.accounts[seat.index()].alliances.add_alliance(alliance, now)
    }

    /// Removes `seat` from `alliance`.
    ///
    /// # Errors
    /// If the era is not live, or `seat` is not in `alliance`.
    pub fn leave_alliance(&mut self, seat: Seat, alliance: AllianceId) -> Result<(), Rejection> {
        self.require_live_rules()?;
        self.accounts[seat.index()].alliances.remove_alliance(alliance)
    }

    /// Whether `seat` equals `other`, or the two count as allies at `time`.
    #[inline(always)]
    pub(super) fn is_trusted_at(&self, seat: Seat, other: Seat, time: Time) -> bool {
        seat == other || self.get_alliances(seat).is_trusted_at(self.get_alliances(other), time)
    }

    #[inline]
    pub(super) fn get_alliances(&self, seat: Seat) -> &Memberships {
        &self.accounts[seat.index()].alliances
    }

    /// Stores a planet that was advanced to `now`, and credits any exit that the advance completed.
    #[inline(always)]
    pub(super) fn store_planet(&mut self, id: PlanetId, planet: Planet, now: Time) {
        let slot = &self.slots[id.index()];
        if slot.planet.is_unmodified() | slot.planet.is_exiting() {
            return self.store_and_reindex(id, planet, now);
        }
        self.slots[id.index()].planet = Planet { last_updated: now, ..planet };
    }

    /// As [`World::store_planet`], for a planet whose owner or stake may have changed. Also updates the caches.
    #[inline(never)]
    pub(super) fn store_and_reindex(&mut self, id: PlanetId, planet: Planet, now: Time) {
        let planet = Planet { last_updated: now, ..planet };
        let slot = &mut self.slots[id.index()];
        let before = std::mem::replace(&mut slot.planet, planet);
        slot.update_growth_cache(self.map.rules());
        if before.is_unmodified() {
            self.non_virgin_ids.insert(self.non_virgin_ids.partition_point(|&other| other < id), id);
            for origin in &self.non_virgin_ids {
                let cached_route = &mut self.slots[origin.index()].cached_route;
                cached_route.defeat_threshold *= Ships::from(!cached_route.has_destination(id));
            }
        } else if let Some(previous_owner) = before.owner.filter(|_| self.map.rules().is_exit_complete(&before, now)) {
            self.accounts[previous_owner.index()].credit += self.map[id].stake;
        }
    }

    #[inline]
    pub(super) fn find_planet(&self, id: PlanetId) -> Result<&Planet, Rejection> {
        self.slots.get(id.index()).map(|slot| &slot.planet).ok_or(Rejection::NoSuchPlanet)
    }

    #[inline]
    pub(super) fn check_seat(&self, seat: Seat) -> Result<(), Rejection> {
        ensure_rule(seat.index() < self.accounts.len(), Rejection::NoSuchSeat)
    }

    fn require_live_rules(&self) -> Result<&Rules, Rejection> {
        Some(self.map.rules()).filter(|rules| rules.is_live()).ok_or(Rejection::NotInTheseRules)
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        let mut copy = Self::new(Arc::clone(&self.map), &[]);
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        let Self { map, slots, non_virgin_ids, claimed, accounts, bounds, recent_departures, combined_attacks } =
            source;
        if !Arc::ptr_eq(&self.map, map) {
            self.map = Arc::clone(map);
        }
        self.slots.clone_from(slots);
        self.non_virgin_ids.clone_from(non_virgin_ids);
        self.claimed.clone_from(claimed);
        self.accounts.clone_from(accounts);
        self.bounds = *bounds;
        self.recent_departures.copy_from(recent_departures);
        self.combined_attacks.copy_from(combined_attacks);
    }
}
