"""Adapters that let the native module call a user's Python functions and classes as games and bots."""

from __future__ import annotations

import copy
import hashlib
import inspect
import json
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from ._json import encode_json
from ._native import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Observation: TypeAlias = dict[str, NDArray[Any]]


class Game(Protocol):
    """A function used as an arena. It plays one match, and derives all randomness from `seed`.

    It returns the scores in the order of `players`, or `{"scores": [...], "metrics": {...}}`. A score of `None` is a
    forfeit by that seat.
    """

    def __call__(
        self, params: dict[str, Any], seed: int, players: list[str], /
    ) -> Mapping[str, Any] | Sequence[float | None] | ArrayLike: ...


class Bot(Protocol):
    """A conquest player whose observations and orders are those of the external-bot protocol, as dicts."""

    def decide(self, observation: dict[str, Any], rng: np.random.Generator, /) -> Iterable[Mapping[str, Any]] | None:
        """Returns this decision's orders. All randomness must come from `rng`."""


class Policy(Protocol):
    """A conquest player with the observation and action spaces of the learning environments."""

    def act(self, observation: Observation, rng: np.random.Generator, /) -> ArrayLike:
        """Returns each planet's move, followed by each planet's target. All randomness must come from `rng`."""


Player: TypeAlias = str | Bot | Policy | type[Bot] | type[Policy]
Players: TypeAlias = Player | Iterable[Player] | Mapping[str, Player]


class _BotCallback(NamedTuple):
    name: str
    is_policy: bool
    factory: Callable[[int], Callable[[Any], Any]]
    """Takes a seed, and returns the decision function for one match."""


@dataclass
class PythonCallbacks:
    """The Python game and bots of one study, wrapped for the native module."""

    game: tuple[str, Callable[[str], str]] | None = None
    """The arena's name, and a function from a JSON request to a JSON response."""
    bots: list[_BotCallback] = field(default_factory=list)
    fingerprint: int = 0
    """A hash of every registered object, so that matches played by other code or weights are not resumed."""

    def __bool__(self) -> bool:
        return bool(self.game or self.bots)

    def register_arena(self, arena: str | Game) -> str:
        """Returns the name of `arena`, and registers it if it is a function."""
        if not callable(arena):
            return arena
        self.game = f"python:{_get_name(arena)}", partial(_play_match, arena)
        self._update_fingerprint(arena)
        return self.game[0]

    def register_players(self, players: Players) -> list[str]:
        """Returns `players` in command-line syntax, and registers those that are classes or objects."""
        if isinstance(players, Mapping):
            return [self._register_player(player, label) for label, player in players.items()]
        if isinstance(players, str) or _is_python_player(players) or not isinstance(players, Iterable):
            return [self._register_player(players)]
        return [self._register_player(player) for player in players]

    def _register_player(self, player: Any, label: str | None = None) -> str:
        if isinstance(player, str):
            return player if label is None else f"{label}={player}"
        if not _is_python_player(player):
            raise InputError(
                f"invalid player {player!r:.80}: expected a name, or a class or object with a `decide` or `act` method"
            )
        name = f"python-{len(self.bots) + 1}"
        is_policy = not hasattr(player, "decide")
        factory = partial(_create_policy_callback if is_policy else _create_bot_callback, player)
        self.bots.append(_BotCallback(name, is_policy, factory))
        self._update_fingerprint(player)
        return f"{label or _get_name(player)}={name}"

    def _update_fingerprint(self, callback: Any) -> None:
        import cloudpickle

        try:
            content = cloudpickle.dumps((self.fingerprint, callback))
        except Exception:  # noqa: BLE001 - pickling can raise any exception type
            # An unpicklable object gets a unique fingerprint, so its matches are never reused.
            content = secrets.token_bytes()
        # An importable function or class is pickled by name, so its source file is hashed as well.
        with suppress(TypeError, OSError):
            content += Path(inspect.getfile(callback if hasattr(callback, "__name__") else type(callback))).read_bytes()
        self.fingerprint = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def _is_python_player(player: object) -> bool:
    return hasattr(player, "decide") or hasattr(player, "act")


def _get_name(callback: object) -> str:
    return str(getattr(callback, "__name__", type(callback).__name__)).strip("<>")


def _play_match(game: Game, request_json: str) -> str:
    request = json.loads(request_json)
    response = game(request["params"], request["seed"], request["players"])
    # NaN is passed through, because the native module's error message includes the seed.
    return encode_json(response if isinstance(response, Mapping) else {"scores": response}, allow_nan=True)


def _instantiate_player(player: Any, seed: int) -> tuple[Any, np.random.Generator]:
    """Returns a new instance or deep copy of `player` and its RNG, so that no state is shared between matches."""
    import numpy as np

    return player() if isinstance(player, type) else copy.deepcopy(player), np.random.default_rng(seed)


def _create_bot_callback(player: Any, seed: int) -> Callable[[str], str]:
    bot, rng = _instantiate_player(player, seed)
    # Only a match's first request has the key `start`.
    cache: dict[str, Any] = {}

    def handle_request(request_json: str) -> str:
        observation = json.loads(request_json)
        observation["start"] = cache.setdefault("start", observation.get("start"))
        return encode_json(bot.decide(observation, rng) or [])

    return handle_request


def _create_policy_callback(player: Any, seed: int) -> Callable[[Observation], NDArray[np.int64]]:
    policy, rng = _instantiate_player(player, seed)
    return lambda batch: to_action_array(policy.act({name: rows[0] for name, rows in batch.items()}, rng))


def to_action_array(actions: ArrayLike) -> NDArray[np.int64]:
    """Converts integer `actions` to the contiguous `int64` array that the native module requires."""
    import numpy as np

    array = np.asarray(actions)
    if array.dtype.kind not in "iu":
        raise InputError(
            f"invalid action dtype {array.dtype}: expected integers, each planet's move and then each planet's target"
        )
    return np.ascontiguousarray(array, dtype=np.int64)
