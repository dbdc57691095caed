"""A rule-based baseline policy in the learning environments' action space, which sets its targets explicitly.

python3 examples/scripted_policy.py
"""

import numpy as np
import tiltyard
from numpy.typing import NDArray
from tiltyard.learning import Move, Observation, action, columns


class Sniper:
    """Stakes by production per token, attacks with the smallest sufficient fleets, and exits at the last decision."""

    def act(self, observation: Observation, rng: object = None) -> NDArray[np.int64]:
        """Returns the action for one observation, or the actions for a batch."""
        features = columns(observation)
        legal = observation["legal"].astype(bool)
        origin = {name: column[..., :, None] for name, column in features.items()}
        target = {name: column[..., None, :] for name, column in features.items()}

        travel_days = np.hypot(origin["x"] - target["x"], origin["y"] - target["y"]) / origin["speed"]
        # An approximation of the combat formula, used only to rank targets. TAKE computes the exact fleet size.
        defenders = target["ships"] + travel_days * target["production"]
        required = defenders * (target["defense"] / origin["attack"]) ** (2 / 3)
        is_capturable = (
            (target["side"] < 0) & (target["staked"] > 0) & (target["inbound"] == 0) & (required < origin["ships"])
        )
        priority = legal[..., Move.TAKE, None] * is_capturable * target["stake"] / (required + travel_days + 1e-6)
        # Each target is assigned to the origin with the highest priority for it.
        priority *= priority == priority.max(axis=-2, keepdims=True)
        moves = np.where(priority.any(axis=-1), Move.TAKE, Move.WAIT)

        cost = np.where(legal[..., Move.STAKE], features["stake"] / features["production"], np.inf)
        prior_spending = np.where(cost[..., None, :] < cost[..., :, None], target["stake"], 0).sum(axis=-1)
        is_affordable = legal[..., Move.STAKE] & (prior_spending + features["stake"] <= features["funds"])
        moves = np.where(is_affordable & (features["days_to_exit"] > 5), Move.STAKE, moves)
        moves = np.where(legal[..., Move.EXIT] & (features["days_to_exit"] < 0.2), Move.EXIT, moves)
        return action(moves, priority.argmax(axis=-1))


if __name__ == "__main__":
    run = tiltyard.tournament([Sniper, "rusher", "expander", "turtle", "raider"], gauntlet=True, matches=400, seed=2)
    print(run, run.table("pairs"), sep="\n")
