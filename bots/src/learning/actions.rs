//! The action space: a move and a target for every planet.

use tiltyard_core::conquest::{MAX_FLEET, Observation, Order, Planet, PlanetId, Ships};
use tiltyard_core::{Result, refuse};

/// One planet's part of an action.
#[derive(Clone, Copy)]
enum Move {
    Wait,
    Stake,
    Exit,
    Send(FleetSize),
}

#[derive(Clone, Copy)]
enum FleetSize {
    /// `n / 2` times the smallest fleet that would capture the target. No fleet is sent if the garrison is smaller.
    HalvesOfRequired(u64),
    /// The garrison divided by `n`.
    GarrisonDivisor(Ships),
}

const MOVES_BY_INDEX: [Move; MOVES.len()] = [
    Move::Wait,
    Move::Stake,
    Move::Exit,
    Move::Send(FleetSize::HalvesOfRequired(2)),
    Move::Send(FleetSize::HalvesOfRequired(3)),
    Move::Send(FleetSize::GarrisonDivisor(4)),
    Move::Send(FleetSize::GarrisonDivisor(2)),
    Move::Send(FleetSize::GarrisonDivisor(1)),
];

/// The moves' names, by index.
pub const MOVES: [&str; 8] = ["WAIT", "STAKE", "EXIT", "TAKE", "OVERWHELM", "SEND_QUARTER", "SEND_HALF", "SEND_ALL"];

/// One planet's action mask: 1 for each legal move and otherwise 0, in the order of [`MOVES`].
pub type ActionMask = [i8; MOVES.len()];

#[inline]
pub(super) fn build_mask(can_stake: bool, can_exit: bool, can_send: bool) -> ActionMask {
    let send = can_send.into();
    [1, can_stake.into(), can_exit.into(), send, send, send, send, send]
}

/// Checks that `actions` holds `row_count` actions, each `planet_count` moves followed by `planet_count` targets.
///
/// # Errors
/// If `actions` has another length, or a move or target is out of range.
pub fn check_actions(actions: &[i64], row_count: usize, planet_count: usize) -> Result<()> {
    let action_length = 2 * planet_count;
    if actions.len() != row_count * action_length {
        refuse!(
            "invalid action size {}: expected {row_count} x {action_length} integers, each planet's move and then each planet's target",
            actions.len()
        );
    }
    for (moves, targets) in actions.chunks(action_length).map(|action| action.split_at(planet_count)) {
        for (kind, indices, limit) in [("move", moves, MOVES.len() as u64), ("target", targets, planet_count as u64)] {
            if reduce_bitwise_or(indices) >= limit
                && let Some(planet_index) = indices.iter().position(|&index| index as u64 >= limit)
            {
                let index = indices[planet_index];
                refuse!("{kind} {index} of planet {planet_index} is out of range: expected 0 to {}", limit - 1);
            }
        }
    }
    Ok(())
}

/// Appends to `orders` those of `action`, which has passed [`check_actions`]. Moves that `masks` forbid are ignored.
#[inline]
pub(super) fn decode_action(
    observation: &Observation<'_>,
    masks: &[ActionMask],
    action: &[i64],
    orders: &mut Vec<Order>,
) {
    // Most moves are `WAIT`, which is 0, so all-zero chunks are skipped.
    const CHUNK_SIZE: usize = 16;
    let (moves, targets) = action.split_at(masks.len());
    let mut has_withdrawn = false;
    for (chunk_index, chunk) in moves.chunks(CHUNK_SIZE).enumerate().filter(|(_, chunk)| reduce_bitwise_or(chunk) != 0)
    {
        for (planet_index, &move_index) in (chunk_index * CHUNK_SIZE..).zip(chunk) {
            if masks[planet_index][move_index as usize] & i8::from(move_index != 0) == 0 {
                continue;
            }
            let planet = PlanetId(planet_index as u16);
            match MOVES_BY_INDEX[move_index as usize] {
                Move::Wait => {}
                Move::Stake => {
                    if !std::mem::replace(&mut has_withdrawn, true)
                        && observation.compute_withdrawable(observation.seat()) > 0
                    {
                        orders.push(Order::Withdraw);
                    }
                    orders.push(Order::Stake { planet });
                }
                Move::Exit => orders.push(Order::Exit { planet }),
                Move::Send(size) => {
                    orders.extend(build_send_order(observation, planet, PlanetId(targets[planet_index] as u16), size));
                }
            }
        }
    }
}

/// An upper bound on `values` as unsigned integers. Unlike a 64-bit comparison, this vectorises on every CPU.
#[inline]
fn reduce_bitwise_or(values: &[i64]) -> u64 {
    values.iter().fold(0, |bits, &value| bits | value as u64)
}

/// If `target` equals `from`, the destination is the nearest planet that a rival has staked.
#[inline]
fn build_send_order(observation: &Observation<'_>, from: PlanetId, target: PlanetId, size: FleetSize) -> Option<Order> {
    let garrison = observation.get_planet(from).ships.min(MAX_FLEET);
    let is_staked_by_rival =
        |planet: Planet| planet.active && planet.owner.is_some_and(|owner| !observation.is_on_my_team(owner));
    let to = match target == from {
        true => {
            *observation.map().neighbours(from).iter().find(|&&to| is_staked_by_rival(observation.get_planet(to)))?
        }
        false => target,
    };
    let ships = match size {
        FleetSize::GarrisonDivisor(divisor) => (garrison / divisor).max(1),
        FleetSize::HalvesOfRequired(halves) => {
            let arrival_time = observation.now().saturating_add(observation.map().get_travel_time(from, to));
            let ships = u64::from(observation.compute_ships_to_capture(from, to, arrival_time)) * halves / 2;
            Ships::try_from(ships).ok().filter(|&ships| ships <= garrison)?
        }
    };
    Some(Order::Send { from, to, ships })
}
