import os
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import tiltyard

ROOT = Path(__file__).parents[2]
SHARED_DIRECTORY = os.environ.get("TILTYARD_SHARED")
RECORDED_DIRECTORY = Path(SHARED_DIRECTORY, "conquest") if SHARED_DIRECTORY else ROOT / "experiments/recorded"


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("conquest", {"attackers": 1000, "defenders": 800, "attack": 8000, "defense": 4000, "size_factor": 0.25}),
        ("waves", {"attackers": 150, "defenders": 100, "defender_points": 40}),
        ("fleet", {"attacker": "100 light fighter", "defender": "80 rocket launcher", "runs": 50}),
    ],
)
def test_battle_result_equals_command_result(run_json, game, options):
    expected = run_json("battle", game, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items()))
    masked_timing = {"play_seconds": None}
    assert tiltyard.battle(game, **options) | masked_timing == expected | masked_timing


def test_calculator_results_equal_command_results(run_json, run_command):
    map_result = tiltyard.map(set={"planets": 12}, out="map.svg")
    assert map_result == run_json("map", "--set", "planets=12", "--out", "map.svg")
    assert map_result.table("planets").height == 12
    records = ROOT / "experiments/recorded/travel.csv"
    assert str(tiltyard.verify(records)).strip() == run_command("verify", records).stdout.strip()
    assert tiltyard.check_bot(f'"{sys.executable}" -c pass')["mistake"]["decision"] == 1
    for topic in ("players", "parameters", "metrics", "rules", "bands"):
        assert tiltyard.list(topic)["name"].to_list() == [entry["name"] for entry in run_json("list", topic)]


def test_vectorised_fights_match_recorded_contract_results():
    recorded = pl.read_csv(RECORDED_DIRECTORY / "combat.csv")
    losses = tiltyard.fight(*recorded[:, :4], recorded["size_factor6"] / 1e6)
    batch = tiltyard.battle("conquest", batch=RECORDED_DIRECTORY / "combat.csv")
    for side, side_losses in losses._asdict().items():
        assert side_losses.tolist() == recorded[f"{side}_loss"].to_list() == batch[f"{side}_loss"].to_list()


def test_fight_arguments_are_broadcast():
    attackers = np.arange(1000, 1010)[::-2, None]
    losses = tiltyard.fight(attackers, 800.0, 8000, 4000, [0, 0.5, 1])
    assert losses.attacker.shape == (5, 3)
    assert losses.attacker[4, 2] == tiltyard.fight(1001, 800, 8000, 4000, 1).attacker
    assert tiltyard.fight([], 1, 1, 1).defender.shape == (0,)


@pytest.mark.parametrize(
    "override",
    [
        {"attackers": -1},
        {"attackers": 2**32},
        {"attack": 0.5},
        {"attack": "3"},
        {"defense": [1, 0]},
        {"size_factor": np.nan},
    ],
)
def test_out_of_range_fight_argument_is_rejected(override):
    with pytest.raises(tiltyard.InputError, match=next(iter(override))):
        tiltyard.fight(**{"attackers": 10, "defenders": 10, "attack": 10, "defense": 10} | override)
