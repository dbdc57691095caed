//! Plays the matches of one fixture.

use super::bot_factory::BotFactory;
use super::details::{self, DetailRecorder};
use super::metrics::{self, MetricExtractor};
use super::replay_data::ReplayData;
use tiltyard_core::conquest::{MAX_SEATS, Match, MatchCounts, Recorder, Setup};
use tiltyard_core::{Deal, Error, Fixture, Game, Metric, Outcome, Result, Seat, SeatOutcome, Seed, Stage, Table};

/// The conquest arena's [`Stage`].
pub struct ConquestStage {
    setup: Setup,
    /// The players' labels, in the fixture's order.
    labels: Vec<String>,
    factories: Vec<Box<dyn BotFactory>>,
    metrics: Vec<Metric>,
    standard: Vec<MetricExtractor<MatchCounts>>,
    /// Empty unless the fixture requests detailed metrics.
    detailed: Vec<MetricExtractor<DetailRecorder>>,
    match_cache: Option<MatchCache>,
}

/// The initial state of the most recent seed, which its rotations share, and a reusable working state.
struct MatchCache {
    seed: Seed,
    initial_state: Match,
    game: Match,
}

impl ConquestStage {
    /// Creates a stage for `fixture`, with a bot factory for each of its players.
    pub fn new(fixture: &Fixture, factories: Vec<Box<dyn BotFactory>>) -> Result<Self> {
        let setup = Setup::new(&fixture.rules.base, &fixture.rules.set)?;
        setup.check_seats(factories.len())?;
        let standard = metrics::create_standard_extractors();
        let detailed = if fixture.detailed { details::create_detailed_extractors() } else { vec![] };
        let metrics = standard
            .iter()
            .map(|extractor| &extractor.metric)
            .chain(detailed.iter().map(|extractor| &extractor.metric));
        let labels = fixture.players.iter().map(|player| player.label.clone()).collect();
        Ok(Self {
            setup,
            labels,
            factories,
            metrics: metrics.cloned().collect(),
            standard,
            detailed,
            match_cache: None,
        })
    }

    /// Plays a match. `replay` holds the recorder of a replay, and either one transcript for each seat or none.
    fn play_match(
        &mut self,
        deal: Deal,
        replay: Option<(&mut ReplayData, &[String])>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let seat_count = self.factories.len();
        let game = reset_match(&mut self.match_cache, &self.setup, deal.seed, seat_count)?;
        let get_team = |seat: usize| self.setup.get_team_in_seat(deal, seat, seat_count);
        game.set_teams((0..seat_count).filter_map(get_team));

        let (replay_data, stored_transcripts) = replay.unzip();
        let mut remaining = self.factories.iter_mut();
        let mut unseated: [_; MAX_SEATS] = std::array::from_fn(|_| remaining.next());
        let bots = (0..seat_count).map(|seat| {
            let factory = unseated[deal.player_in(seat, seat_count)].take().expect("seating is a permutation");
            factory.create_bot(stored_transcripts.map(|stored: &[String]| stored.get(seat).map_or("", String::as_str)))
        });
        let mut table = Table::new(deal.seed, bots.collect::<Result<Vec<_>>>()?);
        let mut details = (!self.detailed.is_empty()).then(|| DetailRecorder::new(game, self.setup.universe()));
        let counts = match (&mut details, replay_data) {
            (Some(details), Some(replay_data)) => game.play_to_end(&mut table, Some(&mut (details, replay_data))),
            (Some(details), None) => game.play_to_end(&mut table, Some(details)),
            (None, replay_data) => {
                game.play_to_end(&mut table, replay_data.map(|replay_data| replay_data as &mut dyn Recorder))
            }
        };
        drop(table);

        self.standard.iter().for_each(|extractor| extractor.append_tallies(game, &counts, &mut outcome.tallies));
        if let Some(details) = &details {
            self.detailed.iter().for_each(|extractor| extractor.append_tallies(game, details, &mut outcome.tallies));
        }
        let mut transcripts = Vec::with_capacity(seat_count);
        for seat in Seat::all(seat_count) {
            let player_result =
                self.factories[deal.player_in(seat.index(), seat_count)].finish_match(&game.observe(seat))?;
            outcome.seats.push(SeatOutcome {
                score: game.score(seat),
                team: get_team(seat.index()),
                fault: player_result.fault,
            });
            transcripts.push(player_result.transcript);
        }
        if transcripts.iter().any(|transcript| !transcript.is_empty()) {
            outcome.transcript = serde_json::Value::from(transcripts).to_string();
        }
        Ok(())
    }
}

/// Resets the working state to the start of `seed`. The map is generated only if the seed has changed.
fn reset_match<'a>(
    match_cache: &'a mut Option<MatchCache>,
    setup: &Setup,
    seed: Seed,
    seat_count: usize,
) -> Result<&'a mut Match> {
    let MatchCache { seed: cached_seed, initial_state, game } = match match_cache {
        Some(match_cache) => match_cache,
        None => {
            let initial_state = setup.start(seed, seat_count)?;
            match_cache.insert(MatchCache { seed, game: initial_state.clone(), initial_state })
        }
    };
    if *cached_seed != seed {
        *initial_state = setup.start(seed, seat_count)?;
        *cached_seed = seed;
    }
    game.clone_from(initial_state);
    Ok(game)
}

impl Stage for ConquestStage {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        self.play_match(deal, None, outcome)
    }

    fn replay(&mut self, deal: Deal, transcript: &str, outcome: &mut Outcome) -> Result<Option<serde_json::Value>> {
        let transcripts: Vec<String> = match transcript {
            "" => vec![],
            text => serde_json::from_str(text).map_err(|error| {
                Error::invalid_input(format!("the match's stored orders are corrupt ({error}); run the study again"))
                    .with_source(error)
            })?,
        };
        let seat_count = self.labels.len();
        let players = (0..seat_count).map(|seat| self.labels[deal.player_in(seat, seat_count)].clone()).collect();
        let mut replay_data =
            ReplayData::new(reset_match(&mut self.match_cache, &self.setup, deal.seed, seat_count)?, players)?;
        self.play_match(deal, Some((&mut replay_data, &transcripts)), outcome)?;
        serde_json::to_value(replay_data)
            .map(Some)
            .map_err(|error| Error::io(format!("cannot serialize the replay: {error}")).with_source(error))
    }
}
