//! Validates the parameters, and creates the initial state of a match.

use super::universe::iter_cells;
use super::{
    Genesis, MAX_SEATS, Map, Match, MatchFormat, Planet, PlanetGenerator, PlanetStats, Rules, START, TOKEN, Tokens,
    World,
};
use super::{homes, list_parameters};
use crate::{Deal, Purpose, Result, Rng, Seed, Settings, Values, refuse};
use std::sync::{Arc, OnceLock};

/// A validated set of conquest parameters. [`Setup::start`] creates a match from it.
#[derive(Debug)]
pub struct Setup {
    rules: Rules,
    framing: MatchFormat,
    universe: PlanetGenerator,
    genesis: Option<Genesis>,
    planets: usize,
    seats: usize,
    teams: Vec<u8>,
    homes: usize,
    spare_tokens: Tokens,
    first_seat_bonus: Tokens,
    /// The map of `genesis`, which all seeds share. It and `near_cells` are computed at the first match.
    genesis_map: OnceLock<Arc<Map>>,
    near_cells: OnceLock<Vec<(i32, i32)>>,
}

impl Setup {
    /// Creates a setup from the rule set named `base`, with the parameter values in `overrides`.
    ///
    /// # Errors
    /// If a name is unknown, a value is out of range, or two values are incompatible.
    pub fn new(base: &str, overrides: &Values) -> Result<Self> {
        let settings = Settings::new(&list_parameters(base)?, overrides)?;
        let get_tokens = |name| (settings.real(name) * TOKEN as f64).round() as Tokens;
        let seats = settings.get_integer("seats") as usize;
        let teams = parse_teams(settings.get_text("teams"))?;
        if !teams.is_empty() && ![2, teams.len()].contains(&seats) {
            refuse!("`teams` has {} letters but `seats` is {seats}; leave out `seats`", teams.len());
        }
        Ok(Self {
            rules: Rules::from_settings(&settings)?,
            framing: MatchFormat::from_settings(&settings)?,
            universe: PlanetGenerator::from_settings(&settings)?,
            genesis: Some(settings.get_text("genesis")).filter(|text| !text.is_empty()).map(str::parse).transpose()?,
            planets: settings.get_integer("planets") as usize,
            seats,
            teams,
            homes: settings.get_integer("homes") as usize,
            spare_tokens: get_tokens("spare_tokens"),
            first_seat_bonus: get_tokens("first_seat_bonus"),
            genesis_map: OnceLock::new(),
            near_cells: OnceLock::new(),
        })
    }

    /// The game's own rules.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Our assumptions about the match.
    pub fn framing(&self) -> &MatchFormat {
        &self.framing
    }

    /// The tables from which planets are generated.
    pub fn universe(&self) -> &PlanetGenerator {
        &self.universe
    }

    /// The configured number of seats: the length of `teams` if it is set, otherwise `seats`.
    pub fn get_seat_count(&self) -> usize {
        if self.teams.is_empty() { self.seats } else { self.teams.len() }
    }

    /// The team of each player, by player index. Empty if there are no teams.
    pub fn teams(&self) -> &[u8] {
        &self.teams
    }

    /// The team of the player that `deal` assigns to `seat`, out of `seats`. A player keeps its team in every seating.
    #[inline]
    pub fn get_team_in_seat(&self, deal: Deal, seat: usize, seats: usize) -> Option<u8> {
        self.teams.get(deal.player_in(seat, seats)).copied()
    }

    /// Checks that a match with this setup can have `seats` seats.
    ///
    /// # Errors
    /// If `seats` is outside 2 to [`MAX_SEATS`], the homes do not fit on the map, or `teams` has another length.
    pub fn check_seats(&self, seats: usize) -> Result<()> {
        let Self { planets, homes, teams, .. } = self;
        if !(2..=MAX_SEATS).contains(&seats) {
            refuse!("invalid player count {seats}: expected 2 to {MAX_SEATS} players in a conquest match");
        }
        if seats * homes > *planets {
            refuse!(
                "{seats} seats with `homes` = {homes} need {} planets, but `planets` is {planets}; \
                 raise `planets` or lower `homes`",
                seats * homes
            );
        }
        if !teams.is_empty() && teams.len() != seats {
            refuse!(
                "`teams` has {} letters but the match has {seats} players; expected one letter per player",
                teams.len()
            );
        }
        Ok(())
    }

    /// Creates the match for `seed`, at its first decision. Each seat is its own team until [`Match::set_teams`] is
    /// called.
    ///
    /// # Errors
    /// As [`Setup::check_seats`].
    pub fn start(&self, seed: Seed, seats: usize) -> Result<Match> {
        self.check_seats(seats)?;
        let rng = &mut seed.stream(Purpose::Map);
        let map = self.create_map(rng);
        let homes = homes::select_homes(&map, seats, self.homes, rng);
        let max_home_cost = homes.iter().map(|homes| homes.iter().map(|&id| map[id].stake).sum()).max().unwrap_or(0);
        let mut wallets = [max_home_cost + self.spare_tokens; MAX_SEATS];
        wallets[0] += self.first_seat_bonus;
        let mut world = World::new(map, &wallets[..seats]);
        for (seat, homes) in crate::Seat::all(seats).zip(homes) {
            for id in homes {
                // A home is granted even if its natives would defeat the stake, and does not expand the bounds.
                let ships = self.rules.compute_garrison_after_stake(&world.map()[id], &Planet::default());
                world.place_stake(seat, id, ships.unwrap_or(0), START);
            }
        }
        Ok(Match::new(world, self.framing, seed.stream(Purpose::Rules)))
    }

    fn create_map(&self, rng: &mut Rng) -> Arc<Map> {
        let wrap_map = |planets: Vec<PlanetStats>| Arc::new(Map::new(self.rules, planets));
        match &self.genesis {
            Some(genesis) => Arc::clone(
                self.genesis_map.get_or_init(|| wrap_map(self.universe.generate_from_genesis(genesis, self.planets))),
            ),
            None => {
                // There is one planet per 16 cells on average, so this many cells nearly always contain all planets.
                let near_cells = self.near_cells.get_or_init(|| iter_cells().take(20 * self.planets + 400).collect());
                wrap_map(self.universe.generate_from_rng(near_cells, self.planets, rng))
            }
        }
    }
}

/// Parses `teams`. Each team's number is the index of its first player.
fn parse_teams(text: &str) -> Result<Vec<u8>> {
    let letters: Vec<char> = text.to_lowercase().chars().filter(|envelope| !" ,-/".contains(*envelope)).collect();
    if letters.len() > MAX_SEATS || !letters.iter().all(char::is_ascii_alphabetic) {
        refuse!(
            "invalid `teams` value `{text:.80}`: expected one letter per player, at most {MAX_SEATS}, such as `aabb`"
        );
    }
    if !letters.is_empty() && letters.iter().all(|&envelope| envelope == letters[0]) {
        refuse!(
            "invalid `teams` value `{text:.80}`: every player is on one team; \
             expected at least two different letters, such as `aabb`"
        );
    }
    Ok(letters.iter().map(|envelope| letters.iter().take_while(|other| *other != envelope).count() as u8).collect())
}
