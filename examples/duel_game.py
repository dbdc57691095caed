"""An example external game: two fighters attack each other until one has no health left.

    tiltyard sweep sword_damage=8..16:5 --arena "cmd:python3 examples/duel_game.py" --player knight --player archer

For each match it reads one line of JSON, and writes one.
"""

import json
import random
import sys
from dataclasses import dataclass
from typing import Any

DEFAULTS = {"sword_damage": 12.0, "bow_damage": 9.0, "armour": 2.0, "volleys": 2.0}
MAX_TURNS = 200


@dataclass
class Fighter:
    damage: float
    armour: float
    opening_attack_count: int
    health: float = 100.0


def create_fighter(name: str, rules: dict[str, float]) -> Fighter:
    if name == "knight":
        return Fighter(rules["sword_damage"], rules["armour"], 0)
    if name == "archer":
        return Fighter(rules["bow_damage"], 0.0, round(rules["volleys"]))
    if name == "peasant":
        return Fighter(7.0, 0.0, 0)
    sys.exit(f"unknown player {name!r}: expected --player knight, archer or peasant")


def play_match(request: dict[str, Any]) -> dict[str, Any]:
    if unknown := request["params"].keys() - DEFAULTS.keys():
        sys.exit(f"unknown parameter {min(unknown)!r}: expected one of {', '.join(DEFAULTS)}")
    # All randomness is derived from the seed, so that a run is reproducible.
    rng = random.Random(request["seed"])
    first, second = (create_fighter(name, DEFAULTS | request["params"]) for name in request["players"])

    def apply_attack(attacker: Fighter, defender: Fighter) -> None:
        defender.health -= max(0.0, attacker.damage * rng.uniform(0.0, 2.0) - defender.armour)

    for attacker, defender in ((first, second), (second, first)):
        for _ in range(attacker.opening_attack_count):
            apply_attack(attacker, defender)
    turns = 0
    while first.health > 0 and second.health > 0 and turns < MAX_TURNS:
        apply_attack(first, second)
        apply_attack(second, first)
        turns += 1
    return {"scores": [int(first.health > 0), int(second.health > 0)], "metrics": {"turns": turns}}


for line in sys.stdin:
    print(json.dumps(play_match(json.loads(line))), flush=True)
