//! Builds line-ups and bouts from a setup's players.

use super::Setup;
use itertools::Itertools;
use std::ops::Range;
use tiltyard_analysis::measure::get_score_metrics;
use tiltyard_core::{Error, Fixture, Metric, Player, Result, refuse};
use tiltyard_runner::Bout;

const MAX_LINEUPS: usize = 10_000;

impl Setup {
    /// Every way to fill the seats from the players. With too few, they take more than one seat each.
    ///
    /// # Errors
    /// If there are too many ways.
    pub fn list_lineups(&self) -> Result<Vec<Vec<Player>>> {
        let seating = self.arena.seating(&self.rules)?;
        let teams = self.arena.teams(&self.rules)?;
        if self.players.len() < teams.len() {
            // A player on two teams would have a constant score, so each team gets exactly one player.
            let sides: Vec<_> = teams.iter().unique().collect();
            let find_side = |team| sides.iter().take_while(|&&other| other != team).count();
            let fill_seats =
                |side_players: &Vec<Player>| teams.iter().map(|team| side_players[find_side(team)].clone()).collect();
            Ok(self.list_combinations(sides.len())?.iter().map(fill_seats).collect())
        } else if seating.rotates {
            self.list_combinations(seating.seats.unwrap_or(self.players.len()))
        } else {
            Ok(vec![self.players.clone()])
        }
    }

    /// As [`Setup::list_lineups`], but in pairs where the game leaves the number of seats open.
    pub fn list_matchups(&self) -> Result<Vec<Vec<Player>>> {
        if self.arena.seating(&self.rules)?.seats.is_none() { self.list_combinations(2) } else { self.list_lineups() }
    }

    fn list_combinations(&self, seats: usize) -> Result<Vec<Vec<Player>>> {
        if self.players.len() <= seats {
            return Ok(vec![self.players.iter().cycle().take(seats).cloned().collect()]);
        }
        let lineups: Vec<_> = self.players.iter().cloned().combinations(seats).take(MAX_LINEUPS + 1).collect();
        if lineups.len() > MAX_LINEUPS {
            refuse!(LimitExceeded: "these players make over {MAX_LINEUPS} line-ups of {seats}; name fewer players or seats");
        }
        Ok(lineups)
    }

    /// One line-up on these seed indices.
    ///
    /// # Errors
    /// If the arena refuses the rules or the players.
    pub fn create_bout(&self, players: Vec<Player>, seeds: Range<u64>) -> Result<Bout> {
        let fixture = Fixture { rules: self.rules.clone(), players, detailed: false };
        self.arena.stage(&fixture)?;
        let rotations = if self.arena.seating(&self.rules)?.rotates { fixture.players.len() } else { 1 };
        let inputs = self.hash_rule_files()? ^ self.programs ^ self.options.fingerprint;
        Ok(Bout { fixture, seeds, rotations, varied: self.varied.clone(), inputs })
    }

    /// Every line-up on these seed indices.
    ///
    /// # Errors
    /// As [`Setup::list_lineups`] and [`Setup::create_bout`].
    pub fn bouts(&self, seeds: Range<u64>) -> Result<Vec<Bout>> {
        self.list_lineups()?.into_iter().map(|players| self.create_bout(players, seeds.clone())).collect()
    }

    /// The metrics that this setup's matches are declared to have.
    ///
    /// # Errors
    /// As [`Setup::bouts`].
    pub fn list_metrics(&self) -> Result<Vec<Metric>> {
        let bout = self.create_bout(self.list_lineups()?.swap_remove(0), 0..1)?;
        let game_metrics = self.arena.stage(&bout.fixture)?.metrics().to_vec();
        Ok(get_score_metrics().into_iter().chain(game_metrics).collect())
    }

    /// Checks a metric's name before anything is played. A user's game declares none, so there any name passes.
    pub fn check_metric(&self, name: &str) -> Result<()> {
        if self.arena.accepts_any_name() {
            return Ok(());
        }
        let seats = (0..self.list_lineups()?[0].len()).map(|seat| format!("seat_score.{seat}"));
        let mut known: Vec<String> = seats.collect();
        for metric in self.list_metrics()? {
            if metric.per_seat {
                known.extend(self.players.iter().map(|player| format!("{}.{}", metric.name, player.label)));
            } else if metric.name != "seat_score" {
                known.push(metric.name);
            }
        }
        if known.iter().any(|known| known == name) { Ok(()) } else { Err(Error::unknown_name("metric", name, known)) }
    }
}
