"""Stored matches of Python games and bots are reused only in `out`, and only if a replayed sample is unchanged."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest
import tiltyard

SMALL_MAP = {"days": 4, "planets": 16}


@pytest.fixture(params=["local", "dask"])
def executor_options(request):
    return {"client": request.getfixturevalue("client")} if request.param == "dask" else {}


@pytest.fixture
def data_file(tmp_path):
    return tmp_path / "data.txt"


def create_game(data_file):
    """Returns a game whose pickle does not change with its behaviour: `data_file` holds `a`'s win probability."""

    def play_match(params, seed, players):
        is_won_by_a = random.Random(seed).random() < float(data_file.read_text())
        return [int((player == "a") == is_won_by_a) for player in players]

    return play_match


def create_bot(data_file):
    """Returns a bot that exits its planets, and so defeats `idle`, if `data_file` holds 1."""

    class ExitBot:
        def decide(self, observation, rng):
            return [{"order": "exit", "planet": planet} for planet in range(16) if float(data_file.read_text())]

    return ExitBot


def create_policy(data_file):
    """As `create_bot`, in the action space of the learning environments."""

    class ExitPolicy:
        def act(self, observation, rng):
            return [2 * int(float(data_file.read_text()))] * 16 + [0] * 16

    return ExitPolicy


@pytest.fixture(params=["game", "bot", "policy"])
def run_tournament(request, data_file, executor_options):
    """Runs a tournament whose results depend on `data_file` through one kind of callback."""
    if request.param == "game":
        options = {"arena": create_game(data_file)}
    else:
        player = (create_bot if request.param == "bot" else create_policy)(data_file)
        options = {"players": {"a": player, "b": "idle"}, "set": SMALL_MAP}
    return lambda **overrides: tiltyard.tournament(**options, **executor_options, **overrides)


def get_score(run):
    return run.summary["metrics"]["score.a"]["value"]


def test_changed_data_file_is_not_mixed_with_stored_matches(run_tournament, data_file):
    data_file.write_text("0")
    expected = run_tournament(matches=12, out="reference")
    data_file.write_text("1")
    before = run_tournament(matches=8)
    data_file.write_text("0")
    after = run_tournament(matches=12)
    assert get_score(before) > get_score(after)
    assert after.summary["digest"] == expected.summary["digest"]
    assert after.folder != before.folder


def test_changed_data_file_is_refused_in_output_directory(run_tournament, data_file):
    data_file.write_text("1")
    before = run_tournament(matches=8, out="run")
    data_file.write_text("0")
    for match_count in (8, 12):
        with pytest.raises(tiltyard.InputError, match="stored matches differ"):
            run_tournament(matches=match_count, out="run")
    assert tiltyard.report("run").summary == before.summary


def test_exception_in_repeated_run_leaves_finished_run_intact(run_tournament, data_file):
    data_file.write_text("1")
    before = run_tournament(matches=8, out="run")
    data_file.write_text("corrupt")
    with pytest.raises(ValueError, match="could not convert"):
        run_tournament(matches=8, out="run")
    assert tiltyard.report("run").summary == before.summary
    data_file.write_text("1")
    assert run_tournament(matches=12, out="run").summary["digest"] == run_tournament(matches=12).summary["digest"]


def test_no_recheck_reuses_stored_matches_without_calling_python(run_tournament, data_file):
    data_file.write_text("1")
    before = run_tournament(matches=8, out="run")
    data_file.unlink()
    assert run_tournament(matches=8, out="run", no_recheck=True).summary["digest"] == before.summary["digest"]


def test_changed_module_global_is_not_mixed_with_stored_matches(create_module):
    settings = create_module("settings", "WIN_PROBABILITY = 0.9")
    source = """
import random, settings
def play_match(params, seed, players):
    is_won_by_a = random.Random(seed).random() < settings.WIN_PROBABILITY
    return [int((player == "a") == is_won_by_a) for player in players]
"""
    arena = create_module("imported_game", source).play_match
    assert get_score(tiltyard.tournament(arena=arena, matches=2000)) == pytest.approx(0.9, abs=0.03)
    assert tiltyard.duel("a", "b", arena=arena, matches=5000).summary["verdict"] == "better"
    tiltyard.tournament(arena=arena, matches=2000, out="run")

    settings.WIN_PROBABILITY = 0.1
    assert get_score(tiltyard.tournament(arena=arena, matches=2400)) == pytest.approx(0.1, abs=0.03)
    assert tiltyard.duel("a", "b", arena=arena, matches=10_000).summary["verdict"] == "not_better"
    with pytest.raises(tiltyard.InputError, match="stored matches differ"):
        tiltyard.tournament(arena=arena, matches=2400, out="run")


def test_matches_played_before_a_crash_are_not_mixed_with_those_after_the_fix(data_file, tmp_path, executor_options):
    play_match = create_game(data_file)
    call_log = tmp_path / "calls"
    fix_marker = tmp_path / "fixed"

    def crash_after_100_calls(params, seed, players):
        if not fix_marker.exists():
            with call_log.open("a") as file:
                file.write(".")
            if call_log.stat().st_size > 100:
                raise TimeoutError
        return play_match(params, seed, players)

    options = {"arena": crash_after_100_calls, "matches": 200, **executor_options}
    data_file.write_text("1")
    with pytest.raises(TimeoutError) as raised:
        tiltyard.tournament(**options)
    [directory] = Path("runs").iterdir()
    assert f"{directory}. To resume, repeat the call with `out`" in raised.value.__notes__[-1]

    fix_marker.touch()
    data_file.write_text("0")
    assert get_score(tiltyard.tournament(**options)) == 0
    with pytest.raises(tiltyard.InputError, match="stored matches differ"):
        tiltyard.tournament(**options, out=directory)
    data_file.write_text("1")
    assert get_score(tiltyard.tournament(**options, out=directory)) == 1


def test_unchanged_game_replays_only_a_sample(create_module):
    source = """
call_count = 0
def play_match(params, seed, players):
    global call_count
    call_count += 1
    return [seed % 3, 1]
"""
    module = create_module("counting_game", source)
    tiltyard.tournament(arena=module.play_match, matches=2000, out="run")
    module.call_count = 0
    tiltyard.tournament(arena=module.play_match, matches=2400, out="run")
    assert 400 < module.call_count < 1000


def test_recheck_sample_is_played_on_the_workers(client, data_file):
    play_match = create_game(data_file)
    client_pid = os.getpid()

    def play_on_worker(params, seed, players):
        assert os.getpid() != client_pid
        return play_match(params, seed, players)

    data_file.write_text("0.5")
    runs = [tiltyard.tournament(arena=play_on_worker, matches=40, out="run", client=client) for _ in range(2)]
    assert runs[0].summary["digest"] == runs[1].summary["digest"]


def test_merge_compares_the_common_sample_unless_no_recheck_is_set():
    game = shutil.copy(Path(__file__).parents[2] / "examples/duel_game.py", "imported_game.py")
    Path("main.py").write_text("import imported_game")
    options = {"arena": f'cmd:"{sys.executable}" -B main.py', "players": ["knight", "archer"], "matches": 40}
    tiltyard.tournament(**options, shard="0/2", out="first")
    Path(game).write_text(Path(game).read_text().replace('"sword_damage": 12.0', '"sword_damage": 1.0'))
    tiltyard.tournament(**options, shard="1/2", out="second")
    with pytest.raises(tiltyard.InputError, match="the shards disagree"):
        tiltyard.merge(["first", "second"], "merged")
    assert tiltyard.merge(["first", "second"], "merged", no_recheck=True).matches.height == 40
