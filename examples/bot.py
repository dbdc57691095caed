"""A conquest bot in Python: it stakes, attacks with the smallest sufficient fleets, and exits before the end.

    tiltyard check-bot "python3 examples/bot.py"
    tiltyard duel "cmd:python3 examples/bot.py" nearest

docs/external-bots.md describes the lines that it reads and writes.
"""

import json
import math
import sys
from typing import Any

Json = dict[str, Any]

# Multiplies the fleet needed against the current garrison and its production, to allow for reinforcements.
SAFETY_FACTOR = 1.15
# The fraction of each garrison that is never sent.
RESERVE_FRACTION = 0.2


class Bot:
    def __init__(self, start: Json) -> None:
        self.seat: int = start["seat"]
        self.teams: list[int] = start["teams"]
        self.rules: Json = start["rules"]
        self.framing: Json = start["framing"]
        self.map: list[Json] = start["map"]

    def compute_travel_time(self, origin: int, target: int) -> int:
        start = self.map[origin]
        end = self.map[target]
        dx, dy = (4 * (start[axis] - end[axis]) + start[f"sub_{axis}"] - end[f"sub_{axis}"] for axis in "xy")
        return int(math.isqrt(dx**2 + dy**2) * (self.rules["time_per_distance"] // 4) * 10_000 // start["speed"])

    def compute_required_ships(self, origin: int, target: int, defenders: float) -> int:
        """Solves the combat formula, r (1 - s + s r) = defense / attack, for the force ratio r."""
        s = self.rules["size_factor"]
        stat_ratio = self.map[target]["defense"] / self.map[origin]["attack"]
        ratio = 2 * stat_ratio / (1 - s + math.sqrt((1 - s) ** 2 + 4 * s * stat_ratio))
        return int(defenders * ratio * SAFETY_FACTOR) + 1

    def plan_stakes(self, observation: Json) -> list[Json]:
        planets = observation["planets"]
        bounds = observation["bounds"]
        wallet = observation["seats"][self.seat]["wallet"]
        owned = [planet for planet, owner in enumerate(planets["owner"]) if owner == self.seat]
        orders = []
        # Every stake yields about the same number of ships, so planets are ranked by price times travel time.
        costs = [stats["stake"] * self.compute_distance_cost(planet, owned) for planet, stats in enumerate(self.map)]
        for planet in sorted(range(len(self.map)), key=costs.__getitem__):
            stats = self.map[planet]
            is_in_bounds = all(-bounds[f"min_{axis}"] <= stats[axis] <= bounds[f"max_{axis}"] for axis in "xy")
            is_available = not planets["active"][planet] and planets["owner"][planet] in (None, self.seat)
            if is_in_bounds and is_available and stats["stake"] <= wallet:
                wallet -= stats["stake"]
                orders.append({"order": "stake", "planet": planet})
        return orders

    def compute_distance_cost(self, planet: int, owned: list[int]) -> int:
        return 86_400 + min((self.compute_travel_time(home, planet) for home in owned), default=0)

    def plan_attacks(self, observation: Json, owned: list[int], end_time: int) -> list[Json]:
        planets = observation["planets"]
        targeted = {fleet["to"] for fleet in observation["my_fleets"]}
        targets = [
            planet
            for planet, owner in enumerate(planets["owner"])
            if planets["active"][planet] and self.teams[owner] != self.teams[self.seat]
        ]
        orders = []
        for origin in owned:
            spare_ships = planets["ships"][origin] * (1 - RESERVE_FRACTION)
            for travel_time, target in sorted((self.compute_travel_time(origin, target), target) for target in targets):
                defenders = planets["defenders"][target] + self.map[target]["production"] * travel_time / 3600
                ships = self.compute_required_ships(origin, target, defenders)
                exit_start = planets["exit_start"][target]
                deadline = min(end_time, exit_start + self.rules["exit_duration"]) if exit_start else end_time
                if target not in targeted and ships <= spare_ships and observation["now"] + travel_time < deadline:
                    spare_ships -= ships
                    targeted.add(target)
                    orders.append({"order": "send", "from": origin, "to": target, "ships": ships})
        return orders

    def decide(self, observation: Json) -> list[Json]:
        planets = observation["planets"]
        now = observation["now"]
        end = self.framing["end"]
        owned = [
            planet
            for planet, owner in enumerate(planets["owner"])
            if owner == self.seat and not planets["exit_start"][planet]
        ]
        last_exit_time = end - self.rules["exit_duration"] - 1
        orders = self.plan_attacks(observation, owned, end)
        if now <= last_exit_time < now + self.framing["period"]:
            return [{"order": "exit", "planet": planet} for planet in owned if planets["active"][planet]]
        wallet = observation["seats"][self.seat]["wallet"]
        if now < last_exit_time / 2 and wallet >= min(stats["stake"] for stats in self.map):
            orders += self.plan_stakes(observation)
        return orders


for line in sys.stdin:
    request = json.loads(line)
    if "start" in request:
        bot = Bot(request["start"])
    print(json.dumps({"orders": bot.decide(request)}), flush=True)
