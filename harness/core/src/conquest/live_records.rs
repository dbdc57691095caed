//! Short-lived records of the live era: recent departures from each planet, and open combined attacks.

use super::{Fleet, Map, PlanetId, Rejection, Rules, Ships, Time};
use crate::Seat;

/// Ships that left a planet in the current or the previous time slot. They still defend it, to prevent front-running.
#[derive(Debug)]
pub(super) struct RecentDepartures {
    slot_seconds: Time,
    /// One entry per planet in the live era; empty in the alpha era.
    recent: Vec<SlotDepartures>,
    /// Ships destroyed in orbit, by origin and slot, until their fleets are revealed.
    destroyed: Vec<((PlanetId, u32), Ships)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct SlotDepartures {
    slot: u32,
    /// The ships that left in slot `slot - 1` and in slot `slot`.
    flying: [Ships; 2],
}

impl RecentDepartures {
    pub fn new(map: &Map) -> Self {
        let planet_count = if map.rules().is_live() { map.planets().len() } else { 0 };
        let recent = vec![SlotDepartures::default(); planet_count];
        Self { slot_seconds: map.rules().frontrun_delay / 2, recent, destroyed: Vec::new() }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.slot_seconds = source.slot_seconds;
        self.recent.clone_from(&source.recent);
        self.destroyed.clone_from(&source.destroyed);
    }

    #[inline(always)]
    fn get_departures(&self, planet: PlanetId, now: Time) -> SlotDepartures {
        let stored = self.recent[planet.index()];
        let slot = now / self.slot_seconds;
        let flying = match slot - stored.slot {
            0 => stored.flying,
            1 => [stored.flying[1], 0],
            _ => [0, 0],
        };
        SlotDepartures { slot, flying }
    }

    #[inline(always)]
    pub fn record_departure(&mut self, planet: PlanetId, ships: Ships, now: Time) -> Result<(), Rejection> {
        let mut recent = self.get_departures(planet, now);
        recent.flying[1] = recent.flying[1].checked_add(ships).ok_or(Rejection::TooManyShips)?;
        self.recent[planet.index()] = recent;
        Ok(())
    }

    /// The number of ships that have left `planet` and still defend it at `now`.
    #[inline]
    pub fn count_defenders(&self, planet: PlanetId, now: Time) -> u64 {
        let clamp_count = |ships: Ships| if ships > 1 << 31 { (1 << 31) - 1 } else { u64::from(ships) };
        self.get_departures(planet, now).flying.into_iter().map(clamp_count).sum()
    }

    /// Destroys `ships` of the ships in orbit at `planet`, starting with the earlier slot.
    pub fn destroy_ships(&mut self, planet: PlanetId, mut ships: Ships, now: Time) {
        let mut recent = self.get_departures(planet, now);
        for (flying, slot) in recent.flying.iter_mut().zip([recent.slot.wrapping_sub(1), recent.slot]) {
            let destroyed_count = ships.min(*flying);
            *flying -= destroyed_count;
            ships -= destroyed_count;
            match self.destroyed.iter_mut().find(|entry| entry.0 == (planet, slot)) {
                Some(entry) => entry.1 = entry.1.saturating_add(destroyed_count),
                None if destroyed_count > 0 => self.destroyed.push(((planet, slot), destroyed_count)),
                None => {}
            }
        }
        self.recent[planet.index()] = recent;
    }

    /// The number of ships that `fleet` lost in orbit at its origin.
    #[inline]
    pub fn get_fleet_losses(&self, fleet: &Fleet) -> Ships {
        self.find_loss_index(fleet).map_or(0, |index| self.destroyed[index].1.min(fleet.ships))
    }

    /// Subtracts the losses of `fleet` from the record, so that no other fleet is charged for them.
    pub fn consume_fleet_losses(&mut self, fleet: &Fleet) {
        let Some(index) = self.find_loss_index(fleet) else { return };
        self.destroyed[index].1 = self.destroyed[index].1.saturating_sub(fleet.ships);
        if self.destroyed[index].1 == 0 {
            self.destroyed.swap_remove(index);
        }
    }

    #[inline]
    fn find_loss_index(&self, fleet: &Fleet) -> Option<usize> {
        let is_same_departure =
            |&((planet, slot), _): &_| planet == fleet.from && slot == fleet.launch / self.slot_seconds;
        self.destroyed.iter().position(is_same_departure)
    }
}

/// The accumulated result of the earlier waves of a combined attack.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CombinedAttack {
    /// Attacking ships lost so far.
    pub attacker_losses: Ships,
    /// Defending ships destroyed so far.
    pub defender_losses: Ships,
    /// The mean attack stat, weighted by ships.
    pub power: u32,
}

/// The state of each combined attack after each recent wave, in time order. Waves combine if they have the same
/// destination, owner and combine time.
#[derive(Debug, Default)]
pub(super) struct CombinedAttackLog(Vec<WaveRecord>);

#[derive(Clone, Copy, Debug)]
struct WaveRecord {
    arrival_time: Time,
    key: (PlanetId, Seat, Time),
    attack: CombinedAttack,
}

impl CombinedAttackLog {
    /// Closed attacks are pruned once per this many waves, because searching for them costs more than storing them.
    const PRUNE_INTERVAL: usize = 16;

    pub fn copy_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }

    /// The open combined attack that `fleet` joins at `now`, if any.
    #[inline]
    pub fn find_open_attack(&self, fleet: &Fleet, now: Time) -> Option<CombinedAttack> {
        let key = Some((fleet.to, fleet.owner, fleet.get_combine_time())).filter(|key| is_open(key.2, now))?;
        let last = self.0.iter().rev().take_while(|wave| wave.arrival_time >= key.2).find(|wave| wave.key == key)?;
        Some(last.attack).filter(|attack| attack.attacker_losses > 0)
    }

    /// Records `attack` as the state of the combined attack to which `fleet` belongs.
    #[inline(always)]
    pub fn record_wave(&mut self, fleet: &Fleet, attack: CombinedAttack, now: Time) {
        if self.0.len() % Self::PRUNE_INTERVAL == Self::PRUNE_INTERVAL - 1 {
            self.prune_closed_attacks(now);
        }
        self.0.push(WaveRecord { arrival_time: now, key: (fleet.to, fleet.owner, fleet.get_combine_time()), attack });
    }

    #[cold]
    fn prune_closed_attacks(&mut self, now: Time) {
        self.0.drain(..self.0.partition_point(|wave| !is_open(wave.arrival_time, now)));
    }
}

#[inline]
fn is_open(combine_time: Time, now: Time) -> bool {
    now - combine_time < Rules::COMBINE_WINDOW
}
