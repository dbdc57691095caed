"""Game-balance studies: parallel simulated matches, summarised as verdicts with confidence intervals.

    run = tiltyard.tournament(["nearest", "lookahead"], matches=1000, seed=1)
    run.summary["digest"], run.matches

The learning environments are in `tiltyard.learning`.
"""

from . import _calculators
from ._calculators import Answer, battle, check_bot, fight, replay, verify
from ._callbacks import Bot, Game, Policy
from ._native import VERSION, InputError, RunError
from ._results import Run
from ._studies import (
    Options,
    balance,
    compare,
    duel,
    exploit,
    match,
    merge,
    report,
    run,
    sensitivity,
    sweep,
    tournament,
    tune,
)

__version__ = VERSION

# Not in `__all__`, so that `import *` does not shadow the built-ins.
list = _calculators.list_declarations
map = _calculators.draw_map

__all__ = [
    "Answer",
    "Bot",
    "Game",
    "InputError",
    "Options",
    "Policy",
    "Run",
    "RunError",
    "balance",
    "battle",
    "check_bot",
    "compare",
    "duel",
    "exploit",
    "fight",
    "match",
    "merge",
    "replay",
    "report",
    "run",
    "sensitivity",
    "sweep",
    "tournament",
    "tune",
    "verify",
]
