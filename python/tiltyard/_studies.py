"""One function per study. Each takes the options of its command as keyword arguments."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from . import _cluster, _native
from ._callbacks import Game, Player, Players, PythonCallbacks
from ._json import StrPath, encode_json
from ._results import Run

if TYPE_CHECKING:
    from distributed import Client

Value: TypeAlias = bool | float | StrPath
Ranges: TypeAlias = str | Iterable[str] | Mapping[str, Value | Iterable[Value]]
"""`"days=7..28"`, a list of such strings, or a dict such as `{"days": "7..28", "homes": [1, 3]}`."""

# A repeatable option is named in the singular on the command line.
_PLURAL_KEYS = {"band": "bands", "metric": "metrics", "player": "players", "target": "targets"}


class _CommonOptions(TypedDict, total=False):
    arena: str | Game
    """`conquest` (the default), `fleet`, `waves`, `cmd:COMMAND`, or a function that plays a match."""
    rules: StrPath
    """A named rule set, or a file that extends one."""
    set: Mapping[str, Value]
    """Overrides of the game's parameters, or of a player's as `LABEL.KEY`."""
    matches: int
    """The total number of matches, rounded up to whole seeds; an upper bound for studies that stop early."""
    seed: int
    """The seed from which all randomness is derived; 1 by default."""
    shard: str
    """Play only shard `INDEX/COUNT`, with `INDEX` counted from 0, for `merge`."""
    seats: int
    """The number of players in a match of a user-defined game."""
    time_limit: float
    """The timeout for each response of an external program, in seconds."""
    threads: int
    """The number of threads; by default one per core, or 1 if the game or a player is Python code."""
    out: StrPath
    """The run directory; by default a new one under `runs/`."""
    no_recheck: bool
    """Reuse the matches stored in `out` without replaying a sample of them, for code that is not deterministic."""
    png: bool
    """Write the charts as PNG too."""
    directory: StrPath
    """The base of relative paths, and the working directory of external programs."""
    expect: Iterable[Mapping[str, Any]]
    """Bands that metrics must stay in, such as `{"metric": "draws", "high": 0.2}`; see `Run.breached`."""
    client: Client | None
    """A Dask cluster to play on."""


class Options(_CommonOptions, total=False):
    """The options of every study."""

    players: Players
    """Strings in command-line syntax, classes or objects; a dict maps labels to them."""


def balance(*, bands: Ranges | None = None, ladder: Players | None = None, **options: Unpack[Options]) -> Run:
    """Audits the game's balance, and reports a verdict for each finding.

    `bands` override the findings' acceptable ranges. `ladder` lists players in ascending order of skill.
    """
    return _run_study("balance", options, bands=bands, ladder=ladder)


def sweep(
    vary: Ranges,
    *extra_ranges: str,
    targets: Ranges | None = None,
    metrics: Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Run:
    """Estimates the metrics at each point of the grid of the parameters in `vary`.

    For each value or band in `targets` it finds where the metric crosses it. `metrics` filters the report.
    """
    return _run_study(
        "sweep", options, vary=[*_format_variables(vary), *extra_ranges], targets=targets, metrics=metrics
    )


def compare(
    patch: str | Iterable[str] | Mapping[str, Value] | None = None,
    *,
    to: StrPath | None = None,
    **options: Unpack[Options],
) -> Run:
    """Estimates the change in each metric under `patch`, or under the rule set or rule file `to`."""
    return _run_study("compare", options, patch=patch, to=to)


def tune(
    vary: Ranges, *extra_ranges: str, targets: Ranges | None = None, adapt: bool = False, **options: Unpack[Options]
) -> Run:
    """Searches `vary` for values that meet `targets`. A target is a metric's value, or its band as `"LOW..HIGH"`.

    With `adapt`, the players' parameters are then optimised, to test whether the targets still hold.
    """
    return _run_study("tune", options, vary=[*_format_variables(vary), *extra_ranges], targets=targets, adapt=adapt)


def sensitivity(
    vary: Ranges, *extra_ranges: str, metrics: Iterable[str] | None = None, **options: Unpack[Options]
) -> Run:
    """Estimates each parameter's effect on `metrics`, or by default on the metrics most significantly affected."""
    return _run_study("sensitivity", options, vary=[*_format_variables(vary), *extra_ranges], metrics=metrics)


def exploit(
    players: Players | None = None,
    *,
    only: Iterable[str] | None = None,
    vary: Ranges | None = None,
    **options: Unpack[_CommonOptions],
) -> Run:
    """Estimates the score gained by optimising the parameters `vary` of the players `only` for these rules."""
    return _run_study("exploit", options, players=players, only=only, vary=vary)


def tournament(
    players: Players | None = None,
    *,
    gauntlet: bool = False,
    free_for_all: bool = False,
    **options: Unpack[_CommonOptions],
) -> Run:
    """Estimates ratings and pairwise scores from a round robin.

    `gauntlet` plays only the first player's pairs. `free_for_all` seats all players in every match.
    """
    return _run_study("tournament", options, players=players, gauntlet=gauntlet, free_for_all=free_for_all)


def duel(
    new: Players | None = None,
    old: Player | None = None,
    *,
    elo0: float | None = None,
    elo1: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    normalized: bool = False,
    **options: Unpack[Options],
) -> Run:
    """Tests sequentially whether `new` is stronger than `old`. Call it as `duel(new, old)` or `duel([new, old])`.

    `alpha` is the false-positive rate at an Elo difference of `elo0`, and `beta` the false-negative rate at `elo1`.
    """
    pair = new if old is None else [new, old]
    return _run_study(
        "duel", options, players=pair, elo0=elo0, elo1=elo1, alpha=alpha, beta=beta, normalized=normalized
    )


def match(players: Players | None = None, **options: Unpack[_CommonOptions]) -> Run:
    """Plays one match with `players` in seat order, and writes its replay to the run directory."""
    return _run_study("match", options, players=players)


def run(file: StrPath, **options: Unpack[Options]) -> Run:
    """Runs the study in an experiment file. `options` override the file's keys."""
    file_options = json.loads(_native.read_experiment(file))
    return _run_study(file_options.pop("study"), file_options | dict(options))


def report(folder: StrPath, *, png: bool = False) -> Run:
    """Opens the finished run in `folder` and redraws its report. It plays no matches."""
    return Run(*_native.redraw_report(folder, png))


def merge(shards: Iterable[StrPath], out: StrPath, *, no_recheck: bool = False) -> Run:
    """Merges `shards` into `out`. Raises `InputError` if one is missing, repeated, or inconsistent with the others.

    `no_recheck` skips the comparison of the sample that the shards of an external program have in common.
    """
    return Run(*_native.merge_shards(list(shards), out, no_recheck))


def _run_study(study: str, options: Mapping[str, Any], **study_options: Any) -> Run:
    arguments: dict[str, Any] = {}
    for keyword, value in [*study_options.items(), *options.items()]:
        key = _PLURAL_KEYS.get(keyword, keyword)
        if value is not None and arguments.setdefault(key, value) is not value:
            raise _native.InputError(f"{study}(): duplicate argument `{key}`; pass it once")
    client = arguments.pop("client", None)
    callbacks = PythonCallbacks()
    converters: dict[str, Callable[[Any], object]] = {
        "arena": callbacks.register_arena,
        "bands": _format_bands,
        "ladder": callbacks.register_players,
        "players": callbacks.register_players,
        "targets": _format_bands,
        "vary": _format_variables,
    }
    for key, convert in converters.items():
        if key in arguments:
            arguments[key] = convert(arguments[key])
    if callbacks:
        if "shard" in arguments:
            raise _native.InputError(
                "`shard` is not supported with a Python game or bot, because `merge` cannot load Python code; "
                "use `client=`, or run the code as cmd:COMMAND"
            )
        # More threads would contend for the GIL, and would interleave the draws of callbacks that seed a global RNG.
        arguments.setdefault("threads", 1)
    submit_tasks = None if client is None else partial(_cluster.submit_tasks, client, callbacks)
    arguments_json = encode_json(arguments | {"study": study})
    return Run(*_native.run_experiment(f"{study}()", arguments_json, callbacks, submit_tasks))


def _format_variables(ranges: Ranges) -> list[str]:
    """Formats `vary` in command-line syntax."""
    return _format_ranges(ranges, _format_domain)


def _format_bands(ranges: Ranges) -> list[str]:
    """Formats `targets` or `bands` in command-line syntax."""
    return _format_ranges(ranges, lambda band: band if isinstance(band, str) else _format_domain(band))


def _format_ranges(ranges: Ranges, format_values: Callable[[Any], str]) -> list[str]:
    if isinstance(ranges, Mapping):
        return [f"{name}={format_values(values)}" for name, values in ranges.items()]
    return [ranges] if isinstance(ranges, str) else list(ranges)


def _format_domain(values: Value | Iterable[Value]) -> str:
    """Formats one parameter's values. A string is text, unless it is outside a list and contains `..` or `,`."""
    if isinstance(values, str) and (".." in values or "," in values):
        return values
    is_scalar = isinstance(values, str) or not isinstance(values, Iterable)
    return _native.format_values(encode_json([values] if is_scalar else values))
