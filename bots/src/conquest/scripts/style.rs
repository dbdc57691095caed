//! The parameters that all scripts share. Each script has its own defaults.

use crate::conquest::tactics::{EconomyPolicy, ExitPolicy};
use tiltyard_core::conquest::{HOUR, Time};
use tiltyard_core::{Parameter, Settings};

/// The parameter values of a script. [`Style::list_parameters`] documents each field.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub reach_hours: f32,
    pub margin: f32,
    pub restraint: f32,
    pub overkill: f32,
    pub guard: f32,
    pub greed: f32,
    pub rescue: bool,
    pub muster_hours: f32,
    pub economy: EconomyPolicy,
}

impl Style {
    /// Lists the parameter declarations, with this style's values as the defaults.
    #[rustfmt::skip]
    pub fn list_parameters(&self) -> Vec<Parameter> {
        // Round, so that an `f32` default prints as its source literal.
        let declare_real = |name, unit, range, default: f32, help| {
            Parameter::real(name, unit, range, (f64::from(default) * 1e3).round() / 1e3, help)
        };
        let economy = &self.economy;
        let fleet_unit = "x the smallest win";
        vec![
            declare_real("reach", "hours", 1.0..=240.0, self.reach_hours,
                "The longest flight to a target. Each planet's two nearest targets are always in reach."),
            declare_real("margin", fleet_unit, 1.0..=5.0, self.margin,
                "It attacks only with at least this many ships."),
            declare_real("restraint", "x", 1.0..=5.0, self.restraint,
                "Multiplies `margin` against planets that have not attacked it and were never its own."),
            declare_real("overkill", fleet_unit, 1.0..=20.0, self.overkill,
                "It sends up to this many ships, if it can spare them."),
            declare_real("guard", "", 0.0..=1.5, self.guard,
                "The share that a planet keeps of the ships that would stop its strongest neighbour."),
            declare_real("greed", "", 0.0..=10.0, self.greed,
                "The extra weight of a target's stake, beside its production."),
            Parameter::switch("rescue", self.rescue, "Whether it reinforces planets that it expects to fall."),
            declare_real("muster", "hours of production", 1.0..=1000.0, self.muster_hours,
                "Spare ships move to a better planet to attack from once there are this many."),
            declare_real("forward", "", -1.0..=1.0, economy.forward,
                "Where it stakes: -1 near its own planets, 1 near the enemy's."),
            declare_real("reinvest", "x", 1.0..=100.0, economy.reinvest,
                "It exits a safe planet early if the stake would yield this many times as much elsewhere."),
            declare_real("cash_out", "x the mean stake", 0.0..=100.0, economy.cash_out,
                "It exits a safe planet at once if the stake is above this."),
            Parameter::choice("exit", &ExitPolicy::NAMES, ExitPolicy::NAMES[economy.exit as usize],
                "At the last chance it exits every planet, or only the dear ones. `never` also rules out early exits."),
        ]
    }

    pub fn from_settings(settings: &Settings) -> Self {
        let get_real = |name| settings.real(name) as f32;
        let exit =
            ExitPolicy::ALL.into_iter().find(|&exit| ExitPolicy::NAMES[exit as usize] == settings.get_text("exit"));
        Self {
            reach_hours: get_real("reach"),
            margin: get_real("margin"),
            restraint: get_real("restraint"),
            overkill: get_real("overkill"),
            guard: get_real("guard"),
            greed: get_real("greed"),
            rescue: settings.get_boolean("rescue"),
            muster_hours: get_real("muster"),
            economy: EconomyPolicy {
                forward: get_real("forward"),
                reinvest: get_real("reinvest"),
                cash_out: get_real("cash_out"),
                exit: exit.expect("the setting is one of the declared choices"),
            },
        }
    }

    pub fn get_reach_seconds(&self) -> Time {
        (self.reach_hours * HOUR as f32) as Time
    }
}
