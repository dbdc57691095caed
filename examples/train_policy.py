"""Trains a small conquest policy with numpy alone, and enters it in a tournament on held-out seeds.

    python3 examples/train_policy.py

The policy scores each planet's moves with one matrix, shared by all planets, and selects the best legal one. It is
trained by an evolution strategy (Salimans et al., 2017): each seed of a batch is played with a different perturbation
of the weights, and the update is the sum of the perturbations, weighted by their standardised gain in final lead.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import tiltyard
from numpy.typing import NDArray
from tiltyard.learning import (
    MAP_FEATURES,
    OVERALL_FEATURES,
    PLANET_FEATURES,
    ConquestVectorEnv,
    Move,
    Observation,
    action,
)

Array = NDArray[np.float32]

OPPONENTS = ["random", "nearest"]
FEATURE_COUNT = len(MAP_FEATURES) + len(PLANET_FEATURES) + len(OVERALL_FEATURES) + 1
NOISE_STD = 0.3
LEARNING_RATE = 0.1


@dataclass
class LinearPolicy:
    weights: Array

    def act(self, observation: Observation, rng: object = None) -> NDArray[np.int64]:
        """Returns the action for one observation, or the actions for a batch with one weight matrix per row."""
        planets = np.concatenate([observation["map"], observation["planets"]], axis=-1)
        overall = np.tanh(observation["overall"])[..., None, :]
        planet_weights, overall_weights, bias = np.split(self.weights, [planets.shape[-1], -1], axis=-2)
        scores = planets @ planet_weights + (overall @ overall_weights + bias)
        return action(np.where(observation["legal"], scores, -np.inf).argmax(axis=-1))


def evaluate_policy(env: ConquestVectorEnv, policy: LinearPolicy, seed: int) -> NDArray[np.float64]:
    """Plays one episode in each row of `env`, and returns the policy's final leads, in tokens."""
    observation, _ = env.reset(seed=seed)
    while True:
        observation, _, terminated, _, info = env.step(policy.act(observation))
        if terminated.all():
            return np.asarray(info["lead"])


def train_policy(generations: int, population_size: int = 64) -> LinearPolicy:
    rng = np.random.default_rng(0)
    envs = [ConquestVectorEnv(2 * population_size, opponent) for opponent in OPPONENTS]
    weights = np.zeros((FEATURE_COUNT, len(Move)), np.float32)
    for generation in range(generations):
        perturbations = rng.standard_normal((population_size, *weights.shape), np.float32)
        # A seed is played from both seats, so a perturbation has two rows. Its negation plays the same seeds.
        offsets = NOISE_STD * perturbations.repeat(2, axis=0)
        env = envs[generation % len(envs)]
        plus, minus = (
            evaluate_policy(env, LinearPolicy(weights + sign * offsets), seed=generation) for sign in (1, -1)
        )
        gains = (plus - minus).reshape(population_size, 2).sum(axis=1)
        weights += (
            LEARNING_RATE * np.tensordot(gains / (gains.std() + 1e-9), perturbations, axes=1) / np.sqrt(population_size)
        )
        if generation % 5 == 0:
            opponent = OPPONENTS[generation % len(envs)]
            print(f"generation {generation}: {np.mean(plus + minus) / 2:+.0f} tokens against {opponent}", flush=True)
    return LinearPolicy(weights)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a conquest policy, and enter it in a tournament.")
    parser.add_argument("--generations", type=int, default=60)
    parser.add_argument("--matches", type=int, default=1000, help="the number of matches in the tournament")
    arguments = parser.parse_args()
    policy = train_policy(arguments.generations)
    # Training used the seeds below this one.
    seed = arguments.generations
    run = tiltyard.tournament([policy, *OPPONENTS], gauntlet=True, matches=arguments.matches, seed=seed)
    print(run, run.table("pairs"), sep="\n")


if __name__ == "__main__":
    main()
