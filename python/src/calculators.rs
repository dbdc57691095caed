//! The commands that write no run directory, and vectorised conquest fights.

use crate::{arguments::parse_arguments, call::CallContext, errors::to_py_error};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::Serialize;
use std::fmt::Display;
use tiltyard::arenas::conquest::{CheckBotArgs, battle, map::MapArgs, verify::VerifyArgs};
use tiltyard::arenas::fleet::FleetBattle;
use tiltyard::arenas::waves::WaveBattle;
use tiltyard::{Error, Result, list::ListArgs, replay::ReplayArgs};

/// Runs `command`, and returns its JSON output and its text output.
#[pyfunction]
pub fn run_calculator(py: Python<'_>, command: String, arguments_json: String) -> PyResult<(String, String)> {
    let context = CallContext::default();
    let host = context.create_host();
    context.run_interruptibly(py, move || {
        let json = &arguments_json;
        match command.as_str() {
            "battle conquest" => {
                parse_arguments::<battle::BattleArgs>(&command, json)?.resolve_fights().map(format_result)
            }
            "battle fleet" => {
                parse_arguments::<FleetBattle>(&command, json)?.simulate_battle(&host.cancellation).map(format_result)
            }
            "battle waves" => parse_arguments::<WaveBattle>(&command, json)?.compute_odds().map(format_result),
            "check-bot" => {
                parse_arguments::<CheckBotArgs>(&command, json)?.check_protocol(&host.cancellation).map(format_result)
            }
            "list" => parse_arguments::<ListArgs>(&command, json)?.collect_listing(&host).map(format_result),
            "map" => parse_arguments::<MapArgs>(&command, json)?.render_map().map(format_result),
            "replay" => parse_arguments::<ReplayArgs>(&command, json)?.replay_match(&host).map(format_result),
            "verify" => parse_arguments::<VerifyArgs>(&command, json)?.verify_records().map(format_result),
            _ => {
                Err(Error::unknown_name("game", command.trim_start_matches("battle "), ["conquest", "fleet", "waves"]))
            }
        }
    })
}

fn format_result(result: impl Serialize + Display) -> (String, String) {
    (serde_json::to_string(&result).expect("a calculator's result is serializable as JSON"), result.to_string())
}

/// Returns the attackers' and the defenders' losses in each fight. All arrays must have the same length.
#[pyfunction]
pub fn resolve_fights<'py>(
    py: Python<'py>,
    integer_columns: [PyReadonlyArray1<'py, u32>; 4],
    size_factors: PyReadonlyArray1<'py, f64>,
) -> PyResult<[Bound<'py, PyArray1<i64>>; 2]> {
    let [attackers, defenders, attack, defense] = integer_columns.each_ref().map(|array| array.as_array());
    let size_factors = size_factors.as_array();
    let loss_arrays = [(); 2].map(|()| PyArray1::zeros(py, size_factors.len(), false));
    let [mut attacker_losses, mut defender_losses] = loss_arrays.each_ref().map(|array| array.readwrite());
    let rows = attacker_losses.as_slice_mut()?.iter_mut().zip(defender_losses.as_slice_mut()?).enumerate();
    let resolve_rows = || -> Result<()> {
        // The conversion to fixed point costs as much as a fight, and consecutive rows usually have the same value.
        let mut size_factor = 0.0;
        let mut fixed_point = battle::validate_size_factor(size_factor)?;
        for (index, (attacker_loss, defender_loss)) in rows {
            if size_factors[index] != size_factor {
                size_factor = size_factors[index];
                fixed_point = battle::validate_size_factor(size_factor)?;
            }
            let fight =
                battle::Fight::new(attackers[index], defenders[index], attack[index], defense[index], fixed_point)?;
            let losses = fight.compute_losses();
            *attacker_loss = losses.attacker.into();
            *defender_loss = losses.defender.into();
        }
        Ok(())
    };
    py.detach(resolve_rows).map_err(to_py_error)?;
    Ok(loss_arrays)
}
