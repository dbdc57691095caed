//! Matches between learners and built-in bots, stepped one decision at a time.

use super::{Sheet, View};
use crate::conquest::{build, catalogue};
use std::ops::Range;
use tiltyard_core::conquest::{Event, MAX_SEATS, Map, Match, Order, Recorder, Setup};
use tiltyard_core::{Bot, BotInfo, Deal, Game, Player, Purpose, Result, Rng, Seat, Seed, Settings, refuse};

/// A scratch buffer for each seat's orders. Reuse one per thread across episodes, so that it stays in the CPU cache.
pub type Orders = [Vec<Order>; MAX_SEATS];

/// A factory of episodes with fixed rules and opponents. Learners have the lowest player indices.
pub struct Environment {
    setup: Setup,
    /// Each opponent's catalogue index and settings.
    opponents: Vec<(usize, Settings)>,
    planet_count: usize,
}

impl Environment {
    /// Creates an environment of one learner against `opponents`, which are cycled to fill the other seats. If
    /// `opponents` is empty, every seat is a learner.
    ///
    /// # Errors
    /// If an opponent is not a built-in bot, or `opponents` leaves no seat for the learner.
    pub fn new(setup: Setup, opponents: &[Player]) -> Result<Self> {
        let seat_count = setup.get_seat_count();
        if opponents.len() >= seat_count {
            refuse!(
                "too many opponents ({}) for {seat_count} seats: expected at most {}; raise `seats` in `set`",
                opponents.len(),
                seat_count - 1
            );
        }
        let catalogue = catalogue();
        let opponents = opponents.iter().cycle().take(seat_count - 1);
        let opponents = opponents.map(|player| BotInfo::resolve(&catalogue, player)).collect::<Result<_>>()?;
        Ok(Self { planet_count: setup.start(Seed(0), seat_count)?.iter_planets().len(), setup, opponents })
    }

    /// The number of learners in each match.
    pub fn learner_count(&self) -> usize {
        self.setup.get_seat_count() - self.opponents.len()
    }

    /// The number of planets on each map.
    pub fn planet_count(&self) -> usize {
        self.planet_count
    }

    /// Creates the episodes at `match_indices` of a study with the run seed `seed`. A study plays each map once per
    /// seat rotation.
    ///
    /// # Errors
    /// If a map has too few planets for the players' homes.
    pub fn deal(&self, seed: u64, match_indices: Range<u64>) -> Result<Vec<Episode>> {
        let seat_count = self.setup.get_seat_count();
        let mut episodes: Vec<Episode> = Vec::with_capacity(match_indices.clone().count());
        for match_index in match_indices {
            let seed_index = match_index / seat_count as u64;
            let rotation = (match_index % seat_count as u64) as usize;
            let deal = Deal::new(Seed::of_run(seed, seed_index), rotation, seat_count);
            let game = match episodes.last() {
                // The rotations of a seed have the same initial state.
                Some(previous) if rotation > 0 => previous.game.clone(),
                _ => self.setup.start(deal.seed, seat_count)?,
            };
            episodes.push(self.create_episode(game, deal));
        }
        Ok(episodes)
    }

    fn create_episode(&self, mut game: Match, deal: Deal) -> Episode {
        let seat_count = game.seats();
        game.set_teams((0..seat_count).filter_map(|seat| self.setup.get_team_in_seat(deal, seat, seat_count)));
        let mut seats_by_player: Vec<Seat> = Seat::all(seat_count).collect();
        seats_by_player.sort_by_key(|seat| deal.player_in(seat.index(), seat_count));
        let (learner_seats, opponent_seats) = seats_by_player.split_at(self.learner_count());
        let create_opponent = |(&seat, (bot_index, settings)): (&Seat, &(usize, Settings))| {
            (seat, build(*bot_index, settings), deal.seed.stream(Purpose::Bot(seat.index())))
        };
        Episode {
            learners: LearnerViews(learner_seats.iter().map(|&seat| (seat, View::new(&game.observe(seat)))).collect()),
            opponents: opponent_seats.iter().zip(&self.opponents).map(create_opponent).collect(),
            game,
        }
    }
}

/// One match in progress. Call [`Episode::observe`] and [`Episode::step`] alternately.
pub struct Episode {
    game: Match,
    learners: LearnerViews,
    opponents: Vec<(Seat, Box<dyn Bot<Match> + Send>, Rng)>,
}

/// Each learner's seat and view. As a [`Recorder`], it keeps the views' fleet counts current.
struct LearnerViews(Vec<(Seat, View)>);

impl Recorder for LearnerViews {
    #[inline(always)]
    fn record_event(&mut self, event: Event<'_>) {
        for (_, view) in &mut self.0 {
            view.fleet_counts.record_event(event);
        }
    }
}

/// A learner's result if its match ended in the current state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    /// The total tokens of the seat's team.
    pub score: f64,
    /// The seat's score minus the highest score of a rival.
    pub lead: f64,
    /// The seat's pairwise wins minus losses, divided by the number of rivals.
    pub reward: f64,
}

impl Episode {
    /// The match's map, for [`encode_map`](super::encode_map).
    pub fn map(&self) -> &Map {
        self.game.map()
    }

    /// Whether the match has ended.
    pub fn is_over(&self) -> bool {
        self.game.is_over()
    }

    /// Encodes each learner's observation into its element of `sheets`, as [`View::encode_observation`] does.
    pub fn observe(&mut self, sheets: &mut [Sheet<'_>]) {
        for ((seat, view), sheet) in self.learners.0.iter_mut().zip(sheets) {
            view.write_features(&self.game.observe(*seat), sheet);
        }
    }

    /// Plays the decision that was last observed. `actions` concatenates one action per learner, in the format of
    /// [`View::decode_action`].
    pub fn step(&mut self, actions: &[i64], orders: &mut Orders) {
        let Self { game, learners, opponents } = self;
        let orders = &mut orders[..game.seats()];
        orders.iter_mut().for_each(Vec::clear);
        for ((seat, view), action) in learners.0.iter().zip(actions.chunks(2 * game.iter_planets().len())) {
            view.decode_action(&game.observe(*seat), action, &mut orders[seat.index()]);
        }
        for (seat, bot, rng) in opponents {
            bot.decide(&game.observe(*seat), rng, &mut orders[seat.index()]);
        }
        game.apply_with_recorder(orders, learners);
        game.advance_with_recorder(1, learners);
    }

    /// Computes each learner's [`Standing`] in the current state.
    pub fn standings(&self) -> impl Iterator<Item = Standing> {
        let game = &self.game;
        self.learners.0.iter().map(move |&(seat, _)| {
            let score = game.score(seat);
            let rivals = Seat::all(game.seats()).filter(|&other| game.get_team(other) != game.get_team(seat));
            let leads: Vec<f64> = rivals.map(|rival| score - game.score(rival)).collect();
            let net_wins: f64 = leads.iter().map(|&lead| f64::from(lead > 0.0) - f64::from(lead < 0.0)).sum();
            Standing {
                score,
                lead: leads.iter().copied().fold(f64::INFINITY, f64::min),
                reward: net_wins / leads.len() as f64,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learning::{ActionMask, MOVES};
    use rand::RngExt;
    use tiltyard_core::Value;

    const PLANET_COUNT: usize = 70;

    type Features = ([[f32; 8]; PLANET_COUNT], [f32; 5], [ActionMask; PLANET_COUNT]);

    /// Runs `encode` on buffers filled with invalid values, so that an element that it skips fails a comparison.
    fn capture_features(encode: impl FnOnce(Sheet<'_>)) -> Features {
        let mut planets = [[f32::NAN; 8]; PLANET_COUNT];
        let mut overall = [f32::NAN; 5];
        let mut legal = [[9; 8]; PLANET_COUNT];
        encode(Sheet { planets: &mut planets, overall: &mut overall, legal: &mut legal });
        (planets, overall, legal)
    }

    #[test]
    fn incremental_encoding_equals_encoding_by_a_new_view() {
        let rng = &mut Rng::new(1);
        for (rules, opponents) in [("handbook", ["random", "nearest"]), ("live", ["raider", "random"])] {
            let set = [("planets", "70"), ("teams", "abac"), ("days", "8"), ("missed_reveal", "0.2")];
            let setup = Setup::new(rules, &set.map(|(name, value)| (name.into(), Value::parse(value))).into()).unwrap();
            for mut episode in Environment::new(setup, &opponents.map(Player::bot)).unwrap().deal(1, 0..8).unwrap() {
                while !episode.is_over() {
                    let actual = capture_features(|sheet| episode.observe(&mut [sheet]));
                    let observation = episode.game.observe(episode.learners.0[0].0);
                    let mut view = View::new(&observation);
                    let expected = capture_features(|mut sheet| view.encode_observation(&observation, &mut sheet));
                    assert_eq!(actual, expected);
                    let mut sample_index = |limit: usize, probability| {
                        rng.random_range(0..limit as i64) * i64::from(rng.random_bool(probability))
                    };
                    // Most moves are `WAIT`, because uniform moves would exit every planet within a few decisions.
                    let mut action: Vec<_> = (0..PLANET_COUNT).map(|_| sample_index(MOVES.len(), 0.2)).collect();
                    action.extend((0..PLANET_COUNT).map(|_| sample_index(PLANET_COUNT, 1.0)));
                    episode.step(&action, &mut Orders::default());
                }
            }
        }
    }
}
