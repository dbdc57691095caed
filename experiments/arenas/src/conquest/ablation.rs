//! Ablation: disables one mechanic for a bot, to measure the mechanic's effect on its score.

use tiltyard_core::conquest::{Dispatch, Match, Observation, Order};
use tiltyard_core::{Bot, Parameter, Rng, Settings};

/// A game mechanic that can be disabled for a bot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanic {
    Exiting,
    Reinforcing,
    Attacking,
    Staking,
    Allying,
}

impl Mechanic {
    pub const ALL: [Self; 5] = [Self::Exiting, Self::Reinforcing, Self::Attacking, Self::Staking, Self::Allying];
    /// The bot parameter that names the disabled mechanic.
    pub const PARAMETER: &str = "without";
    /// The parameter's value when no mechanic is disabled.
    pub const NONE: &str = "nothing";

    /// The parameter value that selects this mechanic.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Exiting => "exiting",
            Self::Reinforcing => "reinforcing",
            Self::Attacking => "attacking",
            Self::Staking => "staking",
            Self::Allying => "allying",
        }
    }

    /// Declares [`Mechanic::PARAMETER`].
    pub fn declare_parameter() -> Parameter {
        let choices: Vec<&str> = std::iter::once(Self::NONE).chain(Self::ALL.map(Self::as_str)).collect();
        Parameter::choice(Self::PARAMETER, &choices, Self::NONE, "Drops the bot's orders that use this mechanic.")
            .into_handicap()
    }

    /// The mechanic that `settings` disable, if any.
    pub fn from_settings(settings: &Settings) -> Option<Self> {
        Self::ALL.into_iter().find(|mechanic| mechanic.as_str() == settings.get_text(Self::PARAMETER))
    }

    /// The mechanic that `order` uses. A fleet is classified by the owner of its destination at launch.
    fn from_order(order: &Order, observation: &Observation<'_>) -> Option<Self> {
        match order {
            Order::Exit { .. } => Some(Self::Exiting),
            Order::Stake { .. } => Some(Self::Staking),
            Order::Join { .. } | Order::Leave { .. } | Order::Transfer { .. } | Order::Tell { .. } => {
                Some(Self::Allying)
            }
            Order::Withdraw | Order::Delay { .. } => None,
            &Order::Send { from, to, ships } => Self::from_dispatch(&Dispatch::new(from, to, ships), observation),
            Order::Dispatch(fleet) => Self::from_dispatch(fleet, observation),
        }
    }

    fn from_dispatch(fleet: &Dispatch, observation: &Observation<'_>) -> Option<Self> {
        let seat = observation.seat();
        let target_owner = observation.get_planet(fleet.to).owner?;
        let owner = fleet.owner.unwrap_or(seat);
        let is_gift = owner == target_owner
            || fleet.filter.is_gift_to(
                fleet.gift,
                target_owner,
                observation.get_alliances(owner),
                observation.get_alliances(target_owner),
            );
        Some(match is_gift {
            _ if target_owner == seat => Self::Reinforcing,
            true => Self::Allying,
            false => Self::Attacking,
        })
    }
}

/// Wraps a bot and removes its orders that use `mechanic`. Removed orders are not counted as illegal.
pub struct AblatedBot {
    pub bot: Box<dyn Bot<Match>>,
    pub mechanic: Mechanic,
}

impl Bot<Match> for AblatedBot {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        self.bot.decide(observation, rng, orders);
        orders.retain(|order| Mechanic::from_order(order, observation) != Some(self.mechanic));
        if self.mechanic == Mechanic::Allying {
            // Clearing `owner` turns a contribution to a joint attack into an independent attack.
            for order in orders {
                if let Order::Dispatch(fleet) = order {
                    fleet.owner = None;
                }
            }
        }
    }
}
