//! Replays recorded games from a JSON Lines file.

use super::{Comparison, Difference, Verification, compare_field, get_token_unit};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::sync::Arc;
use tiltyard_core::conquest::{
    AllianceId, Arrival, ArrivalKind, Dispatch, Fleet, Genesis, GiftFilter, MAX_SEATS, Map, Planet,
};
use tiltyard_core::conquest::{PlanetId, Rejection, Setup, Ships, Time, Tokens, World};
use tiltyard_core::{Error, Result, Seat, Value, Values, refuse};
use tiltyard_input::{Document, normalize_name, parse_json};

const PLANET_FIELDS: [&str; 7] = ["owner", "active", "ships", "upkeep", "overflow", "exit_start", "last_updated"];

/// One line of the file.
#[derive(Deserialize)]
struct RecordedGame {
    name: Option<String>,
    config: IndexMap<String, Json>,
    planets: Vec<(i32, i32)>,
    steps: Vec<RecordedStep>,
}

/// The action of a step.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Stake,
    Send,
    Resolve,
    Exit,
    Withdraw,
    Transfer,
    Join,
    Leave,
    View,
}

/// An action and the results recorded after it.
#[derive(Deserialize)]
struct RecordedStep {
    #[serde(rename = "t")]
    time: Time,
    #[serde(rename = "op")]
    operation: Operation,
    player: Option<u8>,
    planet: Option<u16>,
    planets: Option<Vec<u16>>,
    recipient: Option<u8>,
    alliance: Option<u8>,
    owner: Option<u8>,
    from: Option<u16>,
    to: Option<u16>,
    quantity: Option<u64>,
    #[serde(default)]
    gift: bool,
    specific: Option<String>,
    #[serde(default, rename = "wanted")]
    requested_arrival: Time,
    fleet: Option<usize>,
    ok: bool,
    error: Option<String>,
    result: Option<IndexMap<String, Json>>,
    view: Option<Vec<[i64; 6]>>,
    state: Option<Vec<[i64; 7]>>,
    bounds: Option<[u32; 4]>,
    credit: Option<Vec<Tokens>>,
    paid: Option<Vec<Tokens>>,
}

/// Replays each game in `text`. Errors call the file `name`.
pub fn verify_games(name: &str, text: &str) -> Result<Verification> {
    let mut verification =
        Verification { kind: "games", checked: 0, steps: 0, differences: vec![], ignored_columns: vec![] };
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let location = format!("{name}, line {line}");
        let root =
            parse_json(name, line, text).map_err(|error| error.with_note("Each line must be one whole game."))?;
        let game: RecordedGame = Document::from_table(&location, Default::default()).deserialize_value(root)?;
        let difference =
            game.replay_steps(&mut verification.steps).map_err(|error| error.with_context(&location))?.err();
        verification.differences.extend(difference.map(|difference| Difference {
            line: line as u64,
            game: game.name,
            ..*difference
        }));
        verification.checked += 1;
    }
    Ok(verification)
}

impl RecordedGame {
    /// Replays the game up to its first difference, and adds the steps replayed to `step_count`.
    fn replay_steps(&self, step_count: &mut usize) -> Result<Comparison> {
        let (setup, genesis) = self.create_setup().map_err(|error| error.with_context("config"))?;
        if self.steps.is_empty() || self.planets.len() > Map::MAX_PLANETS {
            refuse!("a game needs at least one step, and at most {} planets", Map::MAX_PLANETS);
        }
        let planets: Vec<_> =
            self.planets.iter().map(|&(x, y)| setup.universe().generate_planet_at(&genesis, x, y)).collect();
        if let Some(index) = planets.iter().position(Option::is_none) {
            return Ok(compare_field(format_args!("planets[{index}].exists"), true, false));
        }
        let mut replay = ReplayState::new(Map::new(*setup.rules(), planets.into_iter().flatten().collect()));
        for (index, step) in self.steps.iter().enumerate() {
            *step_count += 1;
            if let Err(difference) =
                replay.verify_step(step).map_err(|error| error.with_context(format_args!("step {index}")))?
            {
                return Ok(Err(Box::new(Difference { step: Some(index), ..*difference })));
            }
        }
        Ok(Ok(()))
    }

    fn create_setup(&self) -> Result<(Setup, Genesis)> {
        let mut version = "live".to_owned();
        let mut set = Values::new();
        if self.config.contains_key("size_factor6") && self.config.keys().any(|key| normalize_name(key) == "sizefactor")
        {
            refuse!("both `size_factor6` and `size_factor` are set; keep one");
        }
        for (key, value) in &self.config {
            let text = format_config_value(value);
            match (key.as_str(), value.as_f64()) {
                ("version", _) => version = text,
                ("size_factor6", Some(millionths)) => {
                    set.extend([("size_factor".into(), Value::Real(millionths / 1e6))])
                }
                _ => set.extend([(key.clone(), Value::Text(text))]),
            }
        }
        let Some(genesis) = set.get("genesis") else { refuse!("`genesis` is missing; give the game's genesis hash") };
        Ok((Setup::new(&version, &set)?, genesis.to_string().parse()?))
    }
}

/// Formats a `config` value as a parameter's text: a list is joined by commas, and `5.0` becomes `5`.
fn format_config_value(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(format_config_value).collect::<Vec<_>>().join(","),
        _ => value.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// The state of a game that is being replayed.
struct ReplayState {
    world: World,
    now: Time,
    /// The fleets in launch order. An entry is `None` once resolved.
    fleets: Vec<Option<Fleet>>,
    paid: [Tokens; MAX_SEATS],
}

fn require_key<T>(value: Option<T>, key: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid_input(format!("`{key}` is missing, but this `op` requires it")))
}

/// Converts a 1-based player number to a seat.
fn require_seat(player: Option<u8>, key: &str) -> Result<Seat> {
    let player = require_key(player, key)?;
    let seat = player.checked_sub(1).map(Seat).filter(|seat| seat.index() < MAX_SEATS);
    seat.ok_or_else(|| Error::invalid_input(format!("`{key}` must be a player from 1 to {MAX_SEATS}, not {player}")))
}

fn require_planet(index: Option<u16>, key: &str) -> Result<PlanetId> {
    require_key(index, key).map(PlanetId)
}

impl RecordedStep {
    fn to_dispatch(&self) -> Result<Dispatch> {
        let specific = self.specific.as_deref().unwrap_or("any");
        let filter = match specific.split_once(':').map(|(kind, number)| (kind, number.parse())) {
            None if specific == "any" => GiftFilter::Any,
            None if specific == "allies" => GiftFilter::Allies,
            Some(("player", Ok(player))) => GiftFilter::Player(require_seat(Some(player), "specific")?),
            Some(("alliance", Ok(alliance))) => GiftFilter::Alliance(AllianceId(alliance)),
            _ => refuse!("`specific` must be any, allies, player:N or alliance:N, not `{specific:.80}`"),
        };
        Ok(Dispatch {
            from: require_planet(self.from, "from")?,
            to: require_planet(self.to, "to")?,
            ships: Ships::try_from(require_key(self.quantity, "quantity")?).unwrap_or(Ships::MAX),
            owner: Some(require_seat(self.owner.or(self.player), "owner")?),
            gift: self.gift,
            filter,
            wanted: self.requested_arrival,
            delay: 0,
        })
    }
}

impl ReplayState {
    fn new(map: Map) -> Self {
        // Records omit wallets, so every wallet is large enough for any stake.
        let world = World::new(Arc::new(map), &[Tokens::MAX / 2; MAX_SEATS]);
        Self { world, now: 1, fleets: Vec::new(), paid: [0; MAX_SEATS] }
    }

    fn verify_step(&mut self, step: &RecordedStep) -> Result<Comparison> {
        if step.time < self.now {
            refuse!(
                "`t` is {}, but it must be at least {}: times are positive and non-decreasing",
                step.time,
                self.now
            );
        }
        self.now = step.time;
        let outcome = self.apply_action(step)?;
        if step.ok != outcome.is_ok() {
            let cause = outcome.err().map(|rejection| rejection.to_string()).or_else(|| step.error.clone());
            return Ok(compare_field("ok", step.ok, !step.ok)
                .map_err(|difference| Box::new(Difference { cause, ..*difference })));
        }
        let mut comparisons = Vec::new();
        if let (Some(recorded), Ok(arrival)) = (&step.result, outcome) {
            let Some(actual) = arrival.as_ref().map(list_result_fields) else {
                refuse!("only `resolve` has a `result`")
            };
            for (key, expected) in recorded {
                let field = actual.iter().find(|(name, _)| name == key);
                let create_error = || Error::unknown_name("key of `result`", key, actual.iter().map(|(name, _)| name));
                let value = &field.ok_or_else(create_error)?.1;
                // JSON values `5.0` and `5` are unequal, although they are the same number.
                if !expected.is_f64() || expected.as_f64() != value.as_f64() {
                    comparisons.push(compare_field(format_args!("result.{key}"), expected, value));
                }
            }
        }
        Ok(comparisons.into_iter().collect::<Comparison>().and_then(|()| self.compare_state(step)))
    }

    /// Applies the step's action. The outer error is a malformed record, and the inner one a rejection by the rules.
    fn apply_action(&mut self, step: &RecordedStep) -> Result<std::result::Result<Option<Arrival>, Rejection>> {
        let world = &mut self.world;
        let now = step.time;
        let player = require_seat(step.player, "player");
        let alliance = require_key(step.alliance.map(AllianceId), "alliance");
        let result = match step.operation {
            Operation::View => Ok(()),
            Operation::Stake => world.stake_planet(player?, require_planet(step.planet, "planet")?, now),
            Operation::Exit => world.begin_exit(player?, require_planet(step.planet, "planet")?, now),
            Operation::Join => world.join_alliance(player?, alliance?, now),
            Operation::Leave => world.leave_alliance(player?, alliance?),
            Operation::Send => {
                world.send_fleet(player?, &step.to_dispatch()?, now).map(|fleet| self.fleets.push(Some(fleet)))
            }
            Operation::Transfer => world.transfer_planet(
                player?,
                require_seat(step.recipient, "recipient")?,
                require_planet(step.planet, "planet")?,
                now,
            ),
            Operation::Withdraw => {
                let planets: Vec<_> =
                    require_key(step.planets.as_ref(), "planets")?.iter().copied().map(PlanetId).collect();
                let player = player?;
                world.withdraw_credit(player, &planets, now).map(|sum| self.paid[player.index()] += sum)
            }
            Operation::Resolve => return Ok(self.resolve_fleet(require_key(step.fleet, "fleet")?).map(Some)),
        };
        Ok(result.map(|()| None))
    }

    fn resolve_fleet(&mut self, index: usize) -> std::result::Result<Arrival, Rejection> {
        let fleet = self.fleets.get(index).copied().flatten().ok_or(Rejection::NoSuchFleet)?;
        self.world.resolve_fleet(&fleet, self.now).inspect(|_| self.fleets[index] = None)
    }

    fn compare_state(&self, step: &RecordedStep) -> Comparison {
        let world = &self.world;
        let map = world.map();
        if let (Operation::Send, true, Some(number)) = (step.operation, step.ok, step.fleet) {
            compare_field("fleet", number, self.fleets.len() - 1)?;
        }
        if let Some(view) = &step.view {
            compare_planets("view", view, map.iter_ids().map(|id| world.get_planet_at(id, self.now)))?;
        }
        if let Some(state) = &step.state {
            compare_planets("state", state, world.map().iter_ids().map(|id| *world.get_stored_planet(id)))?;
        }
        let bounds = world.bounds();
        let extents =
            [("min_x", bounds.min_x), ("max_x", bounds.max_x), ("min_y", bounds.min_y), ("max_y", bounds.max_y)];
        for (&expected, (name, actual)) in step.bounds.iter().flatten().zip(extents) {
            compare_field(format_args!("bounds.{name}"), expected, actual)?;
        }
        let unit = get_token_unit(map.rules());
        let credit = std::array::from_fn(|seat| world.accounts()[seat].credit);
        for (name, recorded, actual) in [("credit", &step.credit, credit), ("paid", &step.paid, self.paid)] {
            for (index, &expected) in recorded.iter().flatten().enumerate() {
                compare_field(
                    format_args!("{name}[{index}]"),
                    expected,
                    actual.get(index).map_or(0, |sum| sum / unit),
                )?;
            }
        }
        Ok(())
    }
}

fn compare_planets<const FIELDS: usize>(
    name: &str,
    recorded: &[[i64; FIELDS]],
    planets: impl ExactSizeIterator<Item = Planet>,
) -> Comparison {
    compare_field(format_args!("{name}.length"), recorded.len(), planets.len())?;
    for (index, (expected, planet)) in recorded.iter().zip(planets).enumerate() {
        let Planet { owner, active, ships, upkeep, overflow, exit_start, last_updated } = planet;
        let owner = owner.map_or(0, |seat| i64::from(seat.0) + 1);
        let actual =
            [owner, active.into(), ships.into(), upkeep, overflow.into(), exit_start.into(), last_updated.into()];
        for ((&expected, actual), field) in expected.iter().zip(actual).zip(PLANET_FIELDS) {
            compare_field(format_args!("{name}[{index}].{field}"), expected, actual)?;
        }
    }
    Ok(())
}

fn list_result_fields(arrival: &Arrival) -> [(&'static str, Json); 10] {
    [
        ("gift", json!(arrival.encounter == ArrivalKind::Gift)),
        ("won", json!(arrival.won)),
        ("ships_at_arrival", json!(arrival.before.ships)),
        ("tax_loss", json!(arrival.tax_loss)),
        ("fleet_loss", json!(arrival.fleet_loss)),
        ("planet_loss", json!(arrival.planet_loss)),
        ("orbit_fleet_loss", json!(arrival.orbit_fleet_loss)),
        ("orbit_planet_loss", json!(arrival.orbit_planet_loss)),
        ("acc_defense", json!(arrival.acc_defense)),
        ("acc_attack", json!(arrival.acc_attack)),
    ]
}
