import random
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import tiltyard

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL_STUDY = {"set": {"days": 4, "planets": 16}, "matches": 10}


def play_toy_game(params, seed, players):
    random.seed(seed)
    rolls = np.array([random.random() + params.get("edge", 0) * (player == "a") for player in players])
    return {"scores": rolls, "metrics": {"best": rolls.max()}}


class NearestBot:
    """A reimplementation of the built-in `nearest`."""

    def decide(self, observation, rng):
        seat = observation["start"]["seat"]
        planets = observation["planets"]
        positions = np.array(
            [[4 * stats[axis] + stats[f"sub_{axis}"] for axis in "xy"] for stats in observation["start"]["map"]]
        )
        others = np.flatnonzero([owner != seat for owner in planets["owner"]])
        for origin, owner in enumerate(planets["owner"]):
            if owner == seat and planets["ships"][origin] > 1 and others.size:
                distances = np.hypot(*(positions[others] - positions[origin]).T).astype(int)
                ships = planets["ships"][origin] // 2
                yield {"order": "send", "from": origin, "to": others[distances.argmin()], "ships": ships}


@dataclass
class StatefulBot:
    """Exits random planets, and keeps state between decisions."""

    history: list

    def decide(self, observation, rng):
        self.history.append(rng.integers(16))
        return [{"order": "exit", "planet": self.history[len(self.history) // 2]}]


def test_function_is_accepted_as_arena():
    run = tiltyard.sweep({"edge": [0, 1]}, arena=play_toy_game, matches=400)
    symmetric, biased = (point["metrics"] for point in run.summary["points"])
    assert (symmetric["score.a"]["value"], biased["score.a"]["value"]) == (0.5, 1.0)
    assert symmetric["best"]["low"] < 2 / 3 < symmetric["best"]["high"]


def test_function_may_return_only_scores():
    run = tiltyard.tournament(["3", "20", "100"], arena=lambda params, seed, players: map(int, players), matches=12)
    assert [run.summary["metrics"][f"score.{name}"]["value"] for name in ("3", "20", "100")] == [0, 0.5, 1]


@pytest.mark.parametrize("response", [None, [1], {"score": [1, 0]}, "10", [float("nan"), 0]])
def test_malformed_response_error_names_the_game_and_the_seed(response):
    with pytest.raises(tiltyard.RunError, match=r"on seed \d+, the game `python:lambda`"):
        tiltyard.tournament(arena=lambda *_: response, matches=2)


def test_none_score_is_a_forfeit():
    def play_match(params, seed, players):
        # `flaky` has the higher score in every match that it does not forfeit.
        return [{"steady": -2, "flaky": None if seed % 4 == 0 else -1}[player] for player in players]

    run = tiltyard.tournament(["steady", "flaky"], arena=play_match, matches=400)
    forfeit_count = run.matches.filter(pl.col("seed") % 4 == 0).height
    assert forfeit_count > 0
    assert run.summary["faults"] == {"steady": 0, "flaky": forfeit_count}
    assert run.summary["metrics"]["score.steady"]["value"] == pytest.approx(forfeit_count / 400)


TEXT_VALUES = ["2.1", "2.10", "011", "true", "a,b", "1..2", "k=v", 'say "x"', "'", "C:\\", " padded ", ""]


def record_parameters(study, *arguments, **options):
    """Runs `study`, and returns its `Run` and the distinct `params` that the game received, as sorted `repr`s."""
    received = set()

    def play_match(params, seed, players):
        received.add(repr(params))
        return [1, 0]

    return study(*arguments, arena=play_match, matches=48, **options), sorted(received)


@pytest.mark.parametrize("values", [TEXT_VALUES, np.array(["011", "110"]), [1, 2.5, True, "1"], "2.10", Path("../a,b")])
def test_varied_values_keep_their_types(values):
    expected = [str(values)] if isinstance(values, str | Path) else np.asarray(values, object).tolist()
    _, received = record_parameters(tiltyard.sweep, {"build": values, "level": [1, 2]})
    assert received == sorted(repr({"build": value, "level": level}) for value in expected for level in (1, 2))


@pytest.mark.parametrize("text", TEXT_VALUES)
def test_text_in_set_and_patch_stays_text_in_a_run_and_its_experiment_file(text):
    expected = sorted(repr({"build": build, "mask": text}) for build in ("base", text))
    run, received = record_parameters(tiltyard.compare, {"build": text}, set={"build": "base", "mask": text})
    assert received == expected
    assert record_parameters(tiltyard.run, run.folder / "experiment.toml")[1] == expected


def test_text_values_are_strings_in_the_tables():
    run, _ = record_parameters(tiltyard.sweep, {"build": ["2.1", "2.10"]})
    for table in (run.matches, run.estimates):
        assert table["build"].drop_nulls().unique().sort().to_list() == ["2.1", "2.10"]


def test_range_string_supports_logarithmic_steps():
    _, received = record_parameters(tiltyard.sweep, {"rate": "0.01..1:3:log"})
    assert received == [repr({"rate": rate}) for rate in (0.01, 0.1, 1.0)]


def test_python_bot_has_the_same_digest_as_its_built_in_equivalent():
    custom, built_in = (
        tiltyard.tournament({"subject": bot, "other": "rusher"}, **SMALL_STUDY) for bot in (NearestBot, "nearest")
    )
    assert custom.summary["digest"] == built_in.summary["digest"]


def test_bot_object_is_copied_and_seeded_for_each_match():
    bot = StatefulBot([])
    digests = {
        tiltyard.tournament([bot, "nearest"], threads=count, **SMALL_STUDY).summary["digest"] for count in (1, 2)
    }
    assert (len(digests), bot.history) == (1, [])


def test_python_bot_is_supported_by_balance_and_match():
    assert "score.NearestBot" in tiltyard.balance(players=[NearestBot, "rusher"], **SMALL_STUDY).summary["metrics"]
    assert (tiltyard.match([StatefulBot([]), "rusher"]).folder / "replay.html").exists()


def test_python_bot_plays_against_external_program():
    run = tiltyard.tournament([NearestBot, f'cmd:"{sys.executable}" bot.py'], directory=EXAMPLES, **SMALL_STUDY)
    assert run.summary["faults"] == {"NearestBot": 0, "bot": 0}


def test_callback_exception_is_reraised_with_its_traceback():
    class RaisingBot:
        def decide(self, observation, rng):
            return observation["missing"]

    for options in ({"players": [RaisingBot, "idle"]}, {"arena": lambda params, seed, players: params["missing"]}):
        with pytest.raises(KeyError, match="missing") as raised:
            tiltyard.tournament(**options, matches=2)
        assert raised.traceback[-1].path == Path(__file__)


def test_malformed_order_error_names_the_bot():
    class MalformedOrderBot:
        def decide(self, observation, rng):
            return [{"order": "sned"}]

    with pytest.raises(tiltyard.RunError, match=r"`MalformedOrderBot`.*sned"):
        tiltyard.tournament([MalformedOrderBot, "idle"], matches=2)


def test_failed_study_resumes_only_if_the_fingerprint_is_unchanged():
    def create_game(winner):
        def play_match(params, seed, players):
            with Path("calls").open("a") as calls:
                calls.write(".")
            if Path("calls").stat().st_size % 1000 == 11:
                raise TimeoutError
            return [int(player == winner) for player in players]

        return play_match

    for winner, expected_call_count in (("a", 10), ("b", 20)):
        Path("calls").write_text("")
        with pytest.raises(TimeoutError):
            tiltyard.tournament(arena=create_game("a"), matches=20, out=winner)
        run = tiltyard.tournament(arena=create_game(winner), matches=20, out=winner, no_recheck=True)
        assert run.summary["metrics"][f"score.{winner}"]["value"] == 1
        assert Path("calls").stat().st_size == 11 + expected_call_count


@pytest.mark.parametrize(
    ("options", "message"),
    [({"arena": play_toy_game, "shard": "0/2"}, "client="), ({"arena": "fleet", "players": [NearestBot]}, "conquest")],
)
def test_unsupported_options_with_callbacks_are_rejected(options, message):
    with pytest.raises(tiltyard.InputError, match=message):
        tiltyard.tournament(**options)
