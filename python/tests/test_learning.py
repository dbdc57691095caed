import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest
import tiltyard
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test
from tiltyard.learning import ConquestEnv, ConquestParallelEnv, ConquestVectorEnv, Move, action, columns

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT_MATCH = {"days": 9, "planets": 16, "decision_hours": 4}
Sniper = runpy.run_path(EXAMPLES / "scripted_policy.py")["Sniper"]


def play_episode(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    while True:
        observation, reward, terminated, _, info = env.step(policy.act(observation, None))
        if np.all(terminated):
            return reward, info


@pytest.mark.parametrize("options", [{}, {"rules": "live", "set": SHORT_MATCH | {"teams": "aabb"}}])
def test_parallel_environment_passes_pettingzoo_checks(options):
    parallel_api_test(ConquestParallelEnv(**options))
    parallel_seed_test(lambda: ConquestParallelEnv(**options))


def test_environment_passes_gymnasium_checks():
    check_env(gymnasium.make("tiltyard/Conquest-v0", opponent="rusher").unwrapped)


def test_environment_is_picklable():
    for env in (ConquestEnv("rusher", set=SHORT_MATCH), ConquestParallelEnv(set=SHORT_MATCH)):
        assert data_equivalence(pickle.loads(pickle.dumps(env)).reset(seed=1), env.reset(seed=1), exact=True)


def test_every_built_in_bot_can_be_the_opponent():
    for opponent in tiltyard.list("players")["name"]:
        reward, info = play_episode(ConquestEnv(opponent, set={"days": 1, "planets": 12}), Sniper(), seed=1)
        assert reward == np.sign(info["lead"])


@pytest.mark.parametrize(
    "overrides", [SHORT_MATCH, SHORT_MATCH | {"seats": 3}, SHORT_MATCH | {"seats": 4}, SHORT_MATCH | {"teams": "abab"}]
)
def test_policy_scores_are_equal_in_a_batch_and_in_a_study(overrides):
    seats = overrides.get("seats", len(overrides.get("teams", "ab")))
    _, info = play_episode(ConquestVectorEnv(12, "random", set=overrides), Sniper(), seed=7)
    players = [Sniper, *["random"] * (seats - 1)]
    matches = tiltyard.tournament(players, set=overrides, matches=12, seed=7).matches
    own_scores = [pl.when(pl.col(f"player_{seat}") == "Sniper").then(f"score_{seat}") for seat in range(seats)]
    assert matches.select(pl.coalesce(own_scores)).to_series().to_list() == info["score"].tolist()


def test_batch_equals_single_environment_for_any_thread_count():
    single = ConquestEnv("rusher", set=SHORT_MATCH)
    expected = [play_episode(single, Sniper(), seed)[1]["score"] for seed in (3, None, None, None, None)]
    for threads in (1, 2):
        env = ConquestVectorEnv(5, "rusher", set=SHORT_MATCH, threads=threads)
        assert play_episode(env, Sniper(), seed=3)[1]["score"].tolist() == expected


def test_batch_resets_on_the_step_after_termination():
    env = gymnasium.make_vec("tiltyard/Conquest-v0", num_envs=4, opponent=None, set=SHORT_MATCH)
    first, _ = env.reset(seed=1)
    rewards, _ = play_episode(env, Sniper(), seed=1)
    assert (rewards[0::2] == -rewards[1::2]).all()
    second, rewards, terminated, _, _ = env.step(env.action_space.sample())
    assert second in env.observation_space
    assert not (terminated.any() or rewards.any() or columns(second)["elapsed"].any())
    assert not np.array_equal(first["map"], second["map"])


def test_later_steps_do_not_mutate_an_observation():
    env = ConquestVectorEnv(2, set=SHORT_MATCH)
    observation, _ = env.reset(seed=1)
    before = {name: array.copy() for name, array in observation.items()}
    play_episode(env, Sniper(), seed=2)
    assert data_equivalence(observation, before, exact=True)


@pytest.mark.parametrize("rules", ["handbook", "live"])
def test_mask_allows_a_move_if_and_only_if_it_changes_the_state(rules):
    """Plays each move after the same action history, and compares the observation with that after `WAIT`."""
    planet_count = 10
    overrides = {"planets": planet_count, "homes": 2, "days": 5, "decision_hours": 6, "initial_space": 3}
    history = []
    rng = np.random.default_rng(0)
    allowed_moves = set()
    env = ConquestEnv("idle", rules=rules, set=overrides | {"exit_duration": 86_400})

    def replay_actions(*actions):
        observation, _ = env.reset(seed=4)
        for next_action in actions:
            observation, *_ = env.step(next_action)
        return observation

    wait = np.zeros(planet_count, int)
    targets = np.roll(np.arange(planet_count), 1)
    for _ in range(14):
        legal = replay_actions(*history)["legal"]
        waited = replay_actions(*history, action(wait))
        for planet in range(planet_count):
            for move in (Move.STAKE, Move.EXIT, Move.SEND_HALF):
                moved = replay_actions(*history, action(np.where(np.arange(planet_count) == planet, move, 0), targets))
                assert legal[planet, move] == (not data_equivalence(moved, waited, exact=True)), (planet, move)
                allowed_moves |= {move} if legal[planet, move] else set()
        history.append(action(rng.integers(len(Move), size=planet_count) * (rng.random(planet_count) < 0.5), targets))
    assert len(allowed_moves) == 3


def test_take_sends_the_smallest_fleet_that_wins():
    env = ConquestEnv("idle")
    features = columns(env.reset(seed=1)[0])
    home = (features["ships"] * features["mine"]).argmax()
    target = np.where(features["cleared"], np.inf, features["natives"]).argmin()
    moves = np.where(np.arange(64) == home, Move.TAKE, Move.WAIT)
    sent = round(columns(env.step(action(moves, target))[0])["inbound"][target] * 100_000)
    natives = round(features["natives"][target] * 100_000)
    attack = round(features["attack"][home] * 10_000)
    defense = round(features["defense"][target] * 10_000)
    assert (tiltyard.fight([sent - 1, sent], natives, attack, defense).defender == natives).tolist() == [False, True]


def test_scripted_policy_wins_over_a_quarter_of_matches_against_rusher():
    rewards, _ = play_episode(ConquestVectorEnv(64, "rusher"), Sniper(), seed=1)
    assert (rewards > 0).mean() > 0.25


@pytest.mark.parametrize(
    ("invalid_action", "message"),
    [
        (np.full(128, 8), "move 8 of planet 0 is out of range"),
        (np.full(128, np.iinfo(np.int64).min), "move -9223372036854775808 of planet 0 is out of range"),
        (np.repeat([0, 64], 64), "target 64 of planet 0 is out of range"),
        (np.zeros(64, int), "expected 1 x 128 integers"),
        (np.zeros(128), "dtype float64"),
    ],
)
def test_malformed_action_is_rejected(invalid_action, message):
    env = ConquestEnv()
    env.reset(seed=1)
    with pytest.raises(tiltyard.InputError, match=message):
        env.step(invalid_action)


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: ConquestEnv().step(np.zeros(128, int)), "call reset"),
        (lambda: ConquestParallelEnv().step({}), "call reset"),
        (lambda: ConquestEnv("neerest"), "Did you mean `nearest`"),
        (lambda: ConquestEnv(["idle", "idle"]), "raise `seats`"),
        (lambda: ConquestEnv(set={"days": 0}), "days"),
        (lambda: ConquestVectorEnv(0), "expected 1 to 65536"),
        (lambda: ConquestVectorEnv(10**9), "expected 1 to 65536"),
        (lambda: ConquestVectorEnv(3, None), "multiple"),
    ],
)
def test_invalid_call_raises_input_error(invalid_call, message):
    with pytest.raises(tiltyard.InputError, match=message):
        invalid_call()


def test_training_example_outscores_random_and_nearest():
    subprocess.run([sys.executable, EXAMPLES / "train_policy.py", "--generations", "4", "--matches", "80"], check=True)
    pairs = tiltyard.report(next(Path("runs").iterdir())).table("pairs")
    outscored = pairs.filter(pl.col("player") == "LinearPolicy", pl.col("score.low") > 0.5)["opponent"]
    assert {"random", "nearest"} <= set(outscored)
