"""Conquest as reinforcement-learning environments: Gymnasium's `Env` and `VectorEnv`, and PettingZoo's `ParallelEnv`.

All three have the same observation and action spaces, which a `tiltyard.Policy` also uses in any study.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, TypeAlias

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._callbacks import to_action_array
from ._json import StrPath, encode_json
from ._native import MAP_FEATURES, MOVES, OVERALL_FEATURES, PLANET_FEATURES, EpisodeBatch, InputError
from ._studies import Value

__all__ = [
    "MAP_FEATURES",
    "OVERALL_FEATURES",
    "PLANET_FEATURES",
    "ConquestEnv",
    "ConquestParallelEnv",
    "ConquestVectorEnv",
    "Move",
    "Observation",
    "action",
    "columns",
]

Observation: TypeAlias = dict[str, NDArray[Any]]
Action: TypeAlias = NDArray[np.integer[Any]]
Info: TypeAlias = dict[str, Any]


class Move(IntEnum):
    """One planet's part of an action."""

    WAIT = MOVES.index("WAIT")
    STAKE = MOVES.index("STAKE")
    """Stakes the planet, withdrawing completed exits first."""
    EXIT = MOVES.index("EXIT")
    TAKE = MOVES.index("TAKE")
    """Sends the smallest fleet that would capture the target on arrival, or waits if the garrison is too small."""
    OVERWHELM = MOVES.index("OVERWHELM")
    """As `TAKE`, with 1.5 times the ships."""
    SEND_QUARTER = MOVES.index("SEND_QUARTER")
    SEND_HALF = MOVES.index("SEND_HALF")
    SEND_ALL = MOVES.index("SEND_ALL")


def action(moves: ArrayLike, targets: ArrayLike | None = None) -> NDArray[np.int64]:
    """Concatenates `moves` and `targets` along the last axis, into one action or a batch of actions.

    A target equal to the planet's own index, which is the default, selects the nearest planet that a rival has staked.
    """
    moves = to_action_array(moves)
    target_indices = np.arange(moves.shape[-1]) if targets is None else to_action_array(targets)
    return np.concatenate([moves, np.broadcast_to(target_indices, moves.shape)], axis=-1)


def columns(observation: Observation) -> dict[str, NDArray[np.float32]]:
    """Returns each feature by name, with one element per planet. Those of `overall` have length 1, and broadcast."""
    feature_groups = (
        (MAP_FEATURES, observation["map"]),
        (PLANET_FEATURES, observation["planets"]),
        (OVERALL_FEATURES, observation["overall"][..., None, :]),
    )
    return {name: array[..., index] for names, array in feature_groups for index, name in enumerate(names)}


class _BatchAdapter:
    """The implementation shared by the environments. Every array has one row per learner of each match."""

    def __init__(
        self,
        opponent: str | Iterable[str] | None,
        rules: StrPath | None,
        overrides: Mapping[str, Value] | None,
        match_count: int = 1,
        threads: int | None = None,
    ) -> None:
        options = {"players": opponent or [], "rules": rules, "set": overrides or {}, "threads": threads}
        self.batch = EpisodeBatch(encode_json(options), match_count)
        self.row_count = match_count * self.batch.learner_count
        self._is_seeded = False

    def create_observation_space(self) -> spaces.Space[Any]:
        planet_count = self.batch.planet_count
        limit = float(np.finfo(np.float32).max)
        return spaces.Dict(
            legal=spaces.MultiBinary((planet_count, len(MOVES))),
            map=spaces.Box(-limit, limit, (planet_count, len(MAP_FEATURES))),
            overall=spaces.Box(-limit, limit, (len(OVERALL_FEATURES),)),
            planets=spaces.Box(-limit, limit, (planet_count, len(PLANET_FEATURES))),
        )

    def create_action_space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete(np.repeat([len(MOVES), self.batch.planet_count], self.batch.planet_count))

    def reset(self, seed: int | None) -> Observation:
        if seed is None and not self._is_seeded:
            seed = int(np.random.default_rng().integers(2**63))
        if seed is not None and not 0 <= seed < 2**64:
            raise InputError(f"invalid `seed` {seed}: expected 0 to 2^64 - 1")
        self._is_seeded = True
        return self.batch.reset(seed)

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float64], bool, Info]:
        observation = self.batch.step(to_action_array(actions))
        if not self.batch.is_over():
            return observation, np.zeros(self.row_count), False, {}
        score, lead, reward = self.batch.compute_standings()
        return observation, reward, True, {"score": score, "lead": lead}


def _extract_row(observation: Observation, info: Info, row_index: int) -> tuple[Observation, Info]:
    """Returns a copy of one learner's observation, and its info with an `action_mask` for `action_space.sample`."""
    single = {name: rows[row_index].copy() for name, rows in observation.items()}
    planet_count = len(single["legal"])
    mask = (*single["legal"].copy(), *[np.ones(planet_count, np.int8)] * planet_count)
    return single, {name: float(rows[row_index]) for name, rows in info.items()} | {"action_mask": mask}


class ConquestEnv(gymnasium.Env[Observation, Action], EzPickle):
    """One learner against built-in bots. `opponent` is a player in command-line syntax, or a list of them."""

    def __init__(
        self,
        opponent: str | Iterable[str] = "nearest",
        *,
        rules: StrPath | None = None,
        set: Mapping[str, Value] | None = None,
    ) -> None:
        EzPickle.__init__(self, opponent, rules=rules, set=set)
        self._adapter = _BatchAdapter(opponent, rules, set)
        if self._adapter.row_count > 1:
            raise InputError(
                "`opponent` is empty: expected a player; for a learner in every seat, use ConquestParallelEnv"
            )
        self.observation_space = self._adapter.create_observation_space()
        self.action_space = self._adapter.create_action_space()
        self._mask: tuple[NDArray[np.int8], ...] = ()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        return self._unbatch_observation(self._adapter.reset(seed), {})

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        observations, rewards, terminated, infos = self._adapter.step(action)
        observation, info = self._unbatch_observation(observations, infos)
        return observation, float(rewards[0]), terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns the current action mask as a one-dimensional array."""
        return np.concatenate(self._mask).astype(bool)

    def _unbatch_observation(self, observations: Observation, infos: Info) -> tuple[Observation, Info]:
        observation, info = _extract_row(observations, infos, 0)
        self._mask = info["action_mask"]
        return observation, info


class ConquestVectorEnv(VectorEnv[Observation, Action, NDArray[Any]]):
    """A batch of matches, stepped in one call without the GIL. They terminate together, and the next step resets them.

    With `opponent=None` every seat is a learner, and a match has one row per seat.
    """

    def __init__(
        self,
        num_envs: int = 256,
        opponent: str | Iterable[str] | None = "nearest",
        *,
        rules: StrPath | None = None,
        set: Mapping[str, Value] | None = None,
        threads: int | None = None,
    ) -> None:
        learner_count = _BatchAdapter(opponent, rules, set).row_count
        if num_envs % learner_count:
            raise InputError(
                f"invalid `num_envs` {num_envs}: expected a multiple of {learner_count}, the learners per match"
            )
        self._adapter = _BatchAdapter(opponent, rules, set, num_envs // learner_count, threads)
        self._is_terminated = False
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = num_envs
        self.single_observation_space = self._adapter.create_observation_space()
        self.single_action_space = self._adapter.create_action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._is_terminated = False
        return self._adapter.reset(seed), {}

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if self._is_terminated:
            observation, info = self.reset()
            rewards = np.zeros(self.num_envs)
        else:
            observation, rewards, self._is_terminated, info = self._adapter.step(actions)
            # In Gymnasium's vector API, `_KEY` is a mask of the rows that have `KEY`.
            info |= {f"_{name}": np.ones(self.num_envs, bool) for name in info}
        return observation, rewards, np.full(self.num_envs, self._is_terminated), np.zeros(self.num_envs, bool), info


class ConquestParallelEnv(pettingzoo.ParallelEnv[str, Observation, Action], EzPickle):
    """A learner in every seat, named `player_0`, `player_1` and so on. The seating changes from match to match."""

    def __init__(self, *, rules: StrPath | None = None, set: Mapping[str, Value] | None = None) -> None:
        EzPickle.__init__(self, rules=rules, set=set)
        self._adapter = _BatchAdapter(None, rules, set)
        self.metadata = {"name": "tiltyard_conquest_v0", "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"player_{index}" for index in range(self._adapter.row_count)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._adapter.create_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._adapter.create_action_space() for agent in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Action]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        self.agents = list(self.possible_agents)
        return self._split_by_agent(self._adapter.reset(seed), {})

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        agents = self.agents
        if agents and actions.keys() != {*agents}:
            raise InputError(f"invalid `actions` keys {[*actions]}: expected one action for each of {agents}")
        batch_observation, rewards, terminated, batch_info = self._adapter.step(
            np.array([actions[agent] for agent in agents] or [0])
        )
        observations, infos = self._split_by_agent(batch_observation, batch_info)
        self.agents = [] if terminated else agents
        agent_rewards = dict(zip(agents, rewards.tolist(), strict=True))
        return observations, agent_rewards, dict.fromkeys(agents, terminated), dict.fromkeys(agents, False), infos

    def _split_by_agent(self, observation: Observation, info: Info) -> tuple[dict[str, Observation], dict[str, Info]]:
        rows = {agent: _extract_row(observation, info, index) for index, agent in enumerate(self.agents)}
        return {agent: row[0] for agent, row in rows.items()}, {agent: row[1] for agent, row in rows.items()}


gymnasium.register(
    "tiltyard/Conquest-v0",
    entry_point="tiltyard.learning:ConquestEnv",
    vector_entry_point="tiltyard.learning:ConquestVectorEnv",
)
