"""The commands that write no run directory, and vectorised conquest fights."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from . import _native
from ._json import StrPath, encode_json
from ._results import extract_table, to_data_frame
from ._studies import Value

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import ArrayLike, NDArray


class Answer(dict[str, Any]):
    """A calculator's result, with the keys that `--json` prints. `print` shows the command's text output."""

    def __init__(self, fields: dict[str, Any], text: str) -> None:
        super().__init__(fields)
        self._text = text

    def table(self, key: str) -> pl.DataFrame:
        """Returns `self[key]` as a DataFrame."""
        return extract_table(self, key)

    def __str__(self) -> str:
        return self._text


class Losses(NamedTuple):
    """Each side's ship losses. An attack succeeded where `defender` equals the number of defenders."""

    attacker: NDArray[np.int64]
    defender: NDArray[np.int64]


def fight(
    attackers: ArrayLike, defenders: ArrayLike, attack: ArrayLike, defense: ArrayLike, size_factor: ArrayLike = 0.5
) -> Losses:
    """Resolves conquest fights exactly. The arguments are broadcast against each other."""
    import numpy as np

    def to_uint32(name: str, values: ArrayLike) -> NDArray[np.uint32]:
        array = np.asarray(values)
        if array.dtype.kind in "iuf":
            with np.errstate(invalid="ignore"):
                narrowed = array.astype(np.uint32, copy=False)
            if narrowed is array or np.array_equal(narrowed, array):
                return narrowed
        raise _native.InputError(f"invalid `{name}` value {values!r:.80}: expected integers from 0 to {2**32 - 1}")

    arguments = {"attackers": attackers, "defenders": defenders, "attack": attack, "defense": defense}
    arrays = np.broadcast_arrays(*map(to_uint32, arguments, arguments.values()), np.asarray(size_factor, np.float64))
    *integer_columns, size_factors = (array.reshape(-1) for array in arrays)
    return Losses(*(side.reshape(arrays[0].shape) for side in _native.resolve_fights(integer_columns, size_factors)))


@overload
def battle(game: Literal["conquest"], *, batch: StrPath, size_factor: float | None = None) -> pl.DataFrame: ...
@overload
def battle(game: Literal["conquest", "fleet", "waves"], file: StrPath | None = None, **options: Any) -> Answer: ...
def battle(game: str, file: StrPath | None = None, **options: Any) -> Answer | pl.DataFrame:
    """Computes one battle's outcome. The options are those of `tiltyard battle GAME`, with `_` for `-`."""
    result, text = _run_calculator(f"battle {game}", file=file, **options)
    return to_data_frame(result) if isinstance(result, list) else Answer(result, text)


def verify(file: StrPath) -> Answer:
    """Compares the simulator with recorded conquest fights or games. `differences` is empty if they all match."""
    return Answer(*_run_calculator("verify", file=file))


def draw_map(
    *,
    rules: StrPath | None = None,
    set: Mapping[str, Value] | None = None,
    seed: int | None = None,
    top: int | None = None,
    out: StrPath | None = None,
) -> Answer:
    """Draws a conquest map, and lists its `planets` ranked by value per token staked."""
    return Answer(*_run_calculator("map", rules=rules, set=set, seed=seed, top=top, out=out))


def replay(path: StrPath, row: int = 0) -> Answer:
    """Replays one row of a run's matches, checks it against its recorded result, and writes its `viewer`."""
    return Answer(*_run_calculator("replay", path=path, row=row))


def check_bot(command: str, *, rules: StrPath | None = None, time_limit: float | None = None) -> Answer:
    """Tests an external bot against the protocol. `mistake` describes its first violation, if there is one."""
    return Answer(*_run_calculator("check-bot", command=command, rules=rules, time_limit=time_limit))


def list_declarations(
    topic: Literal["players", "parameters", "metrics", "rules", "bands"],
    *,
    arena: str | None = None,
    rules: StrPath | None = None,
    set: Mapping[str, Value] | None = None,
) -> pl.DataFrame:
    """Lists an arena's declarations of the kind `topic`, one per row."""
    return to_data_frame(_run_calculator("list", topic=topic, arena=arena, rules=rules, set=set)[0])


def _run_calculator(command: str, /, **options: Any) -> tuple[Any, str]:
    """Returns the parsed JSON output and the text output of `command`. Options that are `None` are omitted."""
    arguments = {key: value for key, value in options.items() if value is not None}
    result_json, text = _native.run_calculator(command, encode_json(arguments))
    return json.loads(result_json), text
