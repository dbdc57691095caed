//! `map`: renders a universe as an image, and ranks its planets by production per token.

use clap::Args;
use comfy_table::{CellAlignment, Table, presets};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io::Write};
use tiltyard_core::conquest::{Bounds, Match, Planet, PlanetId, PlanetStats, Setup, Ships, to_whole_tokens};
use tiltyard_core::{Error, ErrorKind, Result, Seat, Seed, Value, refuse};
use tiltyard_reports::{PlanetMarker, UniverseMap};
use tiltyard_studies::{
    assignments::{self, parse_assignment},
    say,
    setup::SetupOptions,
};
use xxhash_rust::xxh3::xxh3_64;

/// The default number of planets in the text output.
const DEFAULT_LISTED_PLANETS: usize = 20;

/// The arguments of `map`.
#[derive(Args, Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MapArgs {
    /// The rule set or rule file, which sets prices and bounds [default: handbook]
    #[arg(long, value_name = "NAME|FILE")]
    pub rules: Option<String>,
    /// Change a parameter, such as planets=200, or genesis=live for a real universe; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    #[serde(with = "assignments")]
    pub set: Vec<(String, Value)>,
    /// Show the first map of a run with this seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many planets to list; --json lists them all [default: 20]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The image to write, .svg or .png [default: a new file under runs/]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

/// The result of `map`.
#[derive(Clone, Debug, Serialize)]
pub struct MapReport {
    /// The path of the image.
    pub picture: PathBuf,
    /// The region in which planets may be staked at the start.
    pub bounds: Bounds,
    /// Every planet, in descending order of production per token.
    pub planets: Vec<PlanetSummary>,
    #[serde(skip)]
    top: usize,
}

/// One planet's stats and price.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PlanetSummary {
    /// The planet's index in a match.
    pub id: PlanetId,
    /// The planet's stats, with `stake` in 1/10,000 of a token.
    #[serde(flatten)]
    pub stats: PlanetStats,
    /// The planet's price in whole tokens.
    pub price: f64,
    /// Ships an hour for each token. `None` if it is free.
    pub production_per_token: Option<f64>,
    /// The garrison after the planet is staked and its natives are defeated.
    pub garrison: Ships,
    /// Whether it can be staked at the start.
    pub in_bounds: bool,
    /// The seat that starts on it, if any.
    pub home: Option<Seat>,
}

impl MapArgs {
    /// Generates the map, and writes its image.
    ///
    /// # Errors
    /// If the rules are invalid, or the image cannot be written.
    pub fn render_map(&self) -> Result<MapReport> {
        let options = SetupOptions {
            arena: Some("conquest".to_owned()),
            rules: self.rules.clone(),
            set: self.set.clone(),
            seed: self.seed,
            ..SetupOptions::default()
        };
        let study_setup = super::create_setup(&options)?;
        let setup = Setup::new(&study_setup.rules.base, &study_setup.rules.set)?;
        let game = setup.start(Seed::of_run(study_setup.seed, 0), setup.get_seat_count())?;
        let mut planets: Vec<_> = game.map().iter_ids().map(|id| PlanetSummary::from_match(&game, id)).collect();
        let get_value = |planet: &PlanetSummary| planet.production_per_token.unwrap_or(f64::INFINITY);
        planets.sort_by(|a, b| get_value(b).total_cmp(&get_value(a)).then(b.garrison.cmp(&a.garrison)));

        let bounds = game.world().bounds();
        let top = self.top.unwrap_or(DEFAULT_LISTED_PLANETS);
        let universe = match study_setup.rules.set.get("genesis").map(Value::to_string).filter(|name| !name.is_empty())
        {
            Some(genesis) => format!("the real universe {genesis:.12}"),
            None => format!("seed {}", study_setup.seed),
        };
        let star_map = UniverseMap {
            title: format!("{} planets of {universe}, under the {} rules", planets.len(), study_setup.rules.base),
            bounds: [bounds.min_x, bounds.max_x, bounds.min_y, bounds.max_y].map(f64::from),
            planets: planets.iter().enumerate().map(|(rank, planet)| planet.to_marker(rank < top)).collect(),
        };
        Ok(MapReport { picture: self.write_image(&star_map)?, bounds, planets, top })
    }

    fn write_image(&self, star_map: &UniverseMap) -> Result<PathBuf> {
        let extension = self.out.as_deref().map(|out| out.extension().unwrap_or_default().to_ascii_lowercase());
        let content = match extension.as_ref().map(|extension| extension.to_str()) {
            None | Some(Some("svg")) => star_map.render_svg().map(String::into_bytes),
            Some(Some("png")) => star_map.render_png(),
            _ => refuse!("--out must name a file that ends in .svg or .png"),
        };
        let content = content.map_err(|error| Error::io(format!("cannot render the map: {error}")))?;
        let build_default_path = || Path::new("runs").join(format!("map-{:08x}.svg", xxh3_64(&content) as u32));
        let path = self.out.clone().unwrap_or_else(build_default_path);
        if path.exists() && fs::read(&path).ok().as_ref() != Some(&content) {
            refuse!("{} already exists with different content; remove it, or choose another --out", path.display());
        }
        let directory_result = path.parent().map_or(Ok(()), fs::create_dir_all);
        directory_result.and_then(|()| fs::File::create(&path)?.write_all(&content)).map_err(|error| {
            let message = format!("cannot write {}: {error}; choose another --out", path.display());
            Error::new(ErrorKind::InaccessiblePath, message).with_source(error)
        })?;
        Ok(path)
    }
}

impl PlanetSummary {
    fn from_match(game: &Match, id: PlanetId) -> Self {
        let rules = game.map().rules();
        let stats = game.map()[id];
        let price = to_whole_tokens(stats.stake);
        let hourly_production = f64::from(stats.production) * f64::from(rules.speed_up);
        Self {
            id,
            stats,
            price,
            production_per_token: (price > 0.0).then(|| hourly_production / price),
            garrison: rules.compute_garrison_after_stake(&stats, &Planet::default()).unwrap_or(0),
            in_bounds: game.world().bounds().contains(&stats),
            home: game.get_planet(id).owner,
        }
    }

    fn to_marker(self, is_listed: bool) -> PlanetMarker {
        let (x, y) = self.stats.get_position();
        PlanetMarker {
            position: (x as f64 / 4.0, y as f64 / 4.0),
            production: self.stats.production.into(),
            value: self.production_per_token.unwrap_or(0.0),
            label: is_listed.then(|| self.id.0.to_string()),
            home: self.home.map(Seat::index),
        }
    }

    fn format_cells(&self) -> [String; 11] {
        let PlanetStats { x, y, production, attack, defense, speed, .. } = self.stats;
        let [production, garrison] = [production, self.garrison].map(|ships| say::format_count(ships.into()));
        let [attack, defense, speed] = [attack, defense, speed].map(|stat| stat.to_string());
        let note = match self.home {
            Some(seat) => format!("home of seat {}", seat.0),
            None => if self.in_bounds { "" } else { "out of bounds" }.to_owned(),
        };
        let id = self.id.0.to_string();
        let price = say::format_number(self.price);
        let value = self.production_per_token.map_or("free".into(), say::format_number);
        [id, x.to_string(), y.to_string(), price, production, value, garrison, attack, defense, speed, note]
    }
}

impl fmt::Display for MapReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new();
        let header =
            ["planet", "x", "y", "tokens", "ships/h", "ships/h a token", "garrison", "attack", "defense", "speed"];
        table
            .load_style(presets::NOTHING)
            .set_header(header)
            .add_rows(self.planets.iter().take(self.top).map(PlanetSummary::format_cells));
        table.column_iter_mut().take(header.len()).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        let planet_count = self.planets.len();
        let listed_count = self.top.min(planet_count);
        let in_bounds_count = self.planets.iter().filter(|planet| planet.in_bounds).count();
        writeln!(
            f,
            "The best {listed_count} of {planet_count} planets by production for their price. {in_bounds_count} start within the bounds."
        )?;
        writeln!(f, "{}\nPicture: {}", table.trim_fmt(), self.picture.display())
    }
}
