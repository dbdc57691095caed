"""Benchmarks every feature, and prints a Markdown table of each result, its goal and the fastest peer.

    python3 bench/goals.py [GROUP...]

It builds everything except the Python package: install that first, with `pip install "./python[dask]"`. Runs on
Linux and macOS.
"""

import importlib.util
import itertools
import random
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from timing import (
    ROOT,
    ResultRow,
    build_duration_row,
    build_minimum_row,
    build_speedup_row,
    format_duration,
    measure_throughput,
    time_command,
    time_process,
    time_statement,
)

PEER_SCENARIO = "--set planets=22 --set homes=5 --set days=25 --set decision_hours=3"
SHORT_MATCH = "--set planets=22 --set days=7"
LARGE_MAP = "--set planets=500 --set homes=20"
DECISION_COUNT = 112
RATE_FORMAT = "{:,.0f} a second"


@contextmanager
def write_temporary_csv(lines: Iterable[str]) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        file.writelines(f"{line}\n" for line in lines)
        file.flush()
        yield file.name


def benchmark_matches() -> Iterator[ResultRow]:
    def measure_fleet_time(options: str, threads: int = 1) -> float:
        summary = time_command(f"tournament nearest nearest {options} --threads {threads} --json").output_json
        return float(summary["play_seconds"] / summary["matches"] / summary["metrics"]["fleets"]["value"])

    handbook = measure_fleet_time(f"{PEER_SCENARIO} --matches 100000")
    yield build_speedup_row("A fleet in a match", handbook, "planetwars.dev", 45e-9, 2)
    yield build_duration_row(
        "The same under `live`", measure_fleet_time(f"{PEER_SCENARIO} --rules live --matches 20000")
    )
    yield build_duration_row(
        "A fleet on the default map, with 8 seats", measure_fleet_time("--set seats=8 --matches 8000")
    )
    yield build_duration_row("A fleet on 500 planets, with 20 homes", measure_fleet_time(f"{LARGE_MAP} --matches 2000"))
    yield build_minimum_row(
        "Two threads against one", handbook / measure_fleet_time(f"{PEER_SCENARIO} --matches 100000", 2), "{:.2f}x", 1.9
    )


def benchmark_bots() -> Iterator[ResultRow]:
    for bot, count in (("rusher", 1000), ("lookahead", 100), ("portfolio", 100), ("rhea", 100), ("mcts", 100)):
        line = f"tournament {bot} expander --matches {count} --threads 1 --json --rules"
        seconds = [
            time_command(f"{line} {rules}", 1).output_json["play_seconds"] / count for rules in ("handbook", "live")
        ]
        yield ResultRow(
            f"A match of `{bot}` against `expander`; under `live`", "; ".join(map(format_duration, seconds))
        )


def benchmark_engine() -> Iterator[ResultRow]:
    for workload, group, goal, peer in (
        ("Copies of a state", "conquest copies", 5, "planet_wars-cpp, 4 to 20 million"),
        ("Conquest fights in bulk", "conquest fights", 50, "the game's own library, 43,000"),
    ):
        millions = measure_throughput("conquest_engine", group) / 1e6
        yield build_minimum_row(f"{workload}, engine only", millions, "{:.0f} million a second", goal)._replace(
            peer=peer
        )


def benchmark_fleet() -> Iterator[ResultRow]:
    def measure_battle_time(battle: str, runs: int, rules: str = "classic") -> tuple[float, float]:
        measurement = time_command(f"battle fleet {battle} --rules {rules} --runs {runs} --threads 1 --json")
        return measurement.output_json["play_seconds"] / runs, measurement.peak_megabytes

    def get_example_path(name: str) -> str:
        return shlex.quote(f"{ROOT}/examples/fleet/{name}.json")

    for name, runs, peer, peer_seconds, goal in (
        ("tiny", 400_000, "ogamesim", 5.4e-6, 4),
        ("small", 40_000, "ogamesim", 74e-6, 6),
        ("medium", 1600, "OGameX", 2.6e-3, 8),
        ("large", 24, "OGameX", 0.53, 25),
        ("swarm", 8000, "OGameX", 0.122, 2000),
    ):
        yield build_speedup_row(
            f"Fleet battle `{name}`", measure_battle_time(get_example_path(name), runs)[0], peer, peer_seconds, goal
        )
        yield build_speedup_row(
            "The same under `mwarfare`",
            measure_battle_time(get_example_path(name), runs, "mwarfare")[0],
            peer,
            peer_seconds,
        )
    seconds, megabytes = measure_battle_time(get_example_path("billion"), 3)
    is_met = seconds <= 0.3 and megabytes <= 100
    yield ResultRow(
        "Fleet battle `billion`", f"{format_duration(seconds)}, {megabytes:.0f} MB", "300 ms, 100 MB", is_met
    )

    for name, runs in (("uneven", 24), ("allies", 100), ("every-type", 4000), ("duel", 2000)):
        yield build_duration_row(f"Fleet battle `{name}`", measure_battle_time(get_example_path(name), runs)[0])

    rng = random.Random(1)
    units = [
        f"u{n},ship,1000,1000,{rng.randint(400, 9000)},{rng.randint(10, 400)},{rng.randint(50, 900)}"
        for n in range(100)
    ]
    with write_temporary_csv(["name,kind,metal,crystal,hull,shield,attack", *units]) as table:
        for count, runs in ((10_000, 200), (1_000_000, 3)):
            ships = f"{count // 5} LF, {count // 10} cruiser, {count // 10} battleship, {count // 10} destroyer"
            sides = {"attacker": ("13-11-17", "9-14-8"), "defender": ("7-9-13", "16-12-11")}
            uneven = " ".join(f"--{side} '{ships}, {levels}'" for side, allies in sides.items() for levels in allies)
            yield build_duration_row(
                f"{count:,} a side, in allied fleets of uneven research", measure_battle_time(uneven, runs)[0]
            )
            mixed_fleet = ", ".join(f"{count // len(units)} u{n}" for n in range(len(units)))
            battle = f"--units {table} --attacker '{mixed_fleet}' --defender '{mixed_fleet}'"
            yield build_duration_row(f"{count:,} a side, of {len(units)} types", measure_battle_time(battle, runs)[0])


def benchmark_calculators() -> Iterator[ResultRow]:
    for soldiers, repeat_count, goal in ((1000, 20, 0.02), (100_000, 3, 1.0)):
        seconds = time_command(f"battle waves --attackers {soldiers} --defenders {soldiers}", repeat_count).seconds
        yield build_duration_row(f"Exact waves, {soldiers:,} a side, with start-up", seconds, goal)
    rng = random.Random(1)
    fights = (f"{rng.randrange(10**6)},{rng.randrange(10**6)},8000,6000,500000" for _ in range(10**6))
    with write_temporary_csv(itertools.chain(["num_attack,num_defense,attack,defense,size_factor6"], fights)) as batch:
        yield ResultRow(
            "`battle conquest --batch`, a million rows", str(time_command(f"battle conquest --batch {batch}"))
        )
    fight = "battle conquest --attackers 1000 --defenders 800 --attack 8000 --defense 4000"
    slowest = max(time_command(line, 20).seconds for line in (fight, "list players", "--help"))
    yield build_duration_row("Start-up of `battle`, `list` or `--help`", slowest, 0.03)


def benchmark_studies() -> Iterator[ResultRow]:
    """Uses the cheapest bots, so that each study's overhead is measurable."""
    cheap_options = f"--player nearest --player random {SHORT_MATCH}"
    for line, options in (
        ("match", "--player rusher --player turtle"),
        ("match --rules live --set seats=8 " + LARGE_MAP, "--player rusher --player turtle"),
        ("tournament", "--matches 2000"),
        ("tournament --arena fleet", "--matches 20000"),
        ("tournament --arena waves", "--matches 200000"),
        ("duel nearest nearest --elo0 0 --elo1 1", f"{SHORT_MATCH} --matches 200000"),
        ("compare size_factor=0.7", f"{cheap_options} --matches 200000"),
        ("sweep size_factor=0..1:11", f"{cheap_options} --matches 200000"),
        ("sweep size_factor=0..1:50 attack_spread=0..1:50", f"{cheap_options} --matches 200000"),
        ("sensitivity size_factor=0..1 attack_spread=0..1 days=5..9", f"{cheap_options} --matches 200000"),
        ("tune size_factor=0..1 attack_spread=0..1 --target loss_ratio=1", f"{cheap_options} --matches 200000"),
        ("exploit rusher expander", f"{SHORT_MATCH} --matches 4000"),
    ):
        measurement = time_command(f"{line} {options} --threads 2 --json", 1)
        yield ResultRow(
            f"`{line}`, with {measurement.output_json['matches']:,} played",
            f"{measurement}, {measurement.overhead_fraction:.0%} not playing",
        )


def benchmark_tools() -> Iterator[ResultRow]:
    with tempfile.TemporaryDirectory() as runs:
        for shard in (0, 1):
            time_command(
                f"tournament nearest random {SHORT_MATCH} --matches 200000 --shard {shard}/2 --out {runs}/{shard}", 1
            )
        for workload, line in (
            ("`merge` of 200,000 matches", f"merge {runs}/0 {runs}/1 --out {runs}/all"),
            ("`report` on them", f"report {runs}/all --png"),
            ("`replay` of the last", f"replay {runs}/all --row 199999"),
            ("`verify` of recorded games", f"verify {shlex.quote(f'{ROOT}/experiments/recorded/traces_live.jsonl')}"),
            ("`map` of 500 real planets", "map --rules live --set genesis=live --set planets=500"),
        ):
            yield ResultRow(workload, str(time_command(line, 1)))


def benchmark_audits() -> Iterator[ResultRow]:
    for line in ("balance", "balance --rules live", "balance --arena fleet", "balance --arena waves"):
        measurement = time_command(f"{line} --threads 2 --json", 1)
        yield build_duration_row(
            f"`{line}`, {measurement.output_json['matches']:,} matches on two cores", measurement.seconds, 60
        )


def benchmark_programs() -> Iterator[ResultRow]:
    def build_echo_command(response: str) -> str:
        code = f"import sys\nfor _ in sys.stdin.buffer: sys.stdout.write({response!r} + '\\n'); sys.stdout.flush()"
        return shlex.quote(f"cmd:{shlex.join([sys.executable, '-c', code])}")

    game = build_echo_command('{"scores": [1, 0]}')
    bot = build_echo_command('{"orders": []}')
    for workload, line, exchanges, goal in (
        ("game", f"a b --arena {game} --matches 100000", 100_000, 20_000),
        ("bot", f"{bot} nearest --matches 500", 500 * DECISION_COUNT, 20_000),
        ("bot under `live`", f"{bot} nearest --rules live --matches 500", 500 * DECISION_COUNT, 20_000),
        ("bot on 500 planets", f"{bot} nearest {LARGE_MAP} --matches 100", 100 * DECISION_COUNT, None),
    ):
        seconds = time_command(f"tournament {line} --threads 1 --json").output_json["play_seconds"]
        yield build_minimum_row(f"Exchanges with a trivial external {workload}", exchanges / seconds, RATE_FORMAT, goal)


def benchmark_python() -> Iterator[ResultRow]:
    ratio = time_statement("tiltyard.tournament(matches=1200)") / time_command("tournament --matches 1200").seconds
    yield ResultRow("A study from Python, over the command line's time", f"{ratio:.2f}")
    cluster = (
        "LocalCluster(n_workers=2, threads_per_worker=1, processes=True, host='127.0.0.1', dashboard_address=None)"
    )
    setup = f"from distributed import Client, LocalCluster\nclient = Client({cluster})"
    on_dask = time_statement("tiltyard.tournament(matches=3000, client=client)", setup, 2)
    ratio = on_dask / time_command("tournament --matches 3000 --threads 2", 1).seconds
    yield ResultRow("The same on two Dask workers", f"{ratio:.2f}")
    battle = f"tiltyard.battle('fleet', {str(ROOT / 'examples/fleet/small.json')!r}, runs=1000, threads=1)"
    yield build_duration_row("1,000 runs of the fleet battle `small` from Python", time_statement(battle))
    setup = f"""
def game(params, seed, players): return [1, 0]
class Bot:
    def decide(self, observation, rng): return []
wait_action = np.zeros(128, int)
ships = np.arange(1, 10**7, dtype=np.uint32)
env = ConquestEnv()
class Policy:
    def act(self, observation, rng): return wait_action
def play_episode():
    env.reset()
    for _ in range({DECISION_COUNT}): env.step(wait_action)
"""
    for workload, statement, count, goal in (
        ("Matches of a trivial Python game", "tiltyard.tournament(arena=game, matches=50000)", 50_000, 20_000),
        (
            "Decisions of a trivial Python bot",
            "tiltyard.tournament([Bot, 'nearest'], matches=200)",
            200 * DECISION_COUNT,
            None,
        ),
        (
            "Decisions of a trivial policy",
            "tiltyard.tournament([Policy, 'nearest'], matches=500)",
            500 * DECISION_COUNT,
            None,
        ),
        ("Steps of a single environment", "for _ in range(200): play_episode()", 200 * DECISION_COUNT, None),
        ("Conquest fights over numpy arrays", "tiltyard.fight(ships, ships[::-1], 8000, 6000)", 10**7, 50_000_000),
    ):
        yield build_minimum_row(workload, count / time_statement(statement, setup), RATE_FORMAT, goal)


def benchmark_learning() -> Iterator[ResultRow]:
    """Uses one thread and a learner that always waits, so that a study can play the same matches with `idle`."""

    def measure_step_rate(size: int, opponent: str, overrides: str = "{}", actions: str = "0 * sample") -> float:
        setup = f"env = ConquestVectorEnv({size}, {opponent!r}, set={overrides}, threads=1)\n"
        setup += f"env.action_space.seed(1); sample = env.action_space.sample(); actions = {actions}"
        episode = f"env.reset(seed=1)\nfor _ in range({DECISION_COUNT}): env.step(actions)"
        return size * DECISION_COUNT / time_statement(episode, setup, 10)

    for opponent in ("nearest", "random", "turtle", "rusher"):
        python_rate = measure_step_rate(128, opponent)
        native_rate = measure_throughput("learning", opponent)
        study = time_command(f"tournament idle {opponent} --matches 2000 --threads 1 --json").output_json
        yield build_minimum_row(f"Steps of a batch of 128 against `{opponent}`", python_rate, RATE_FORMAT)
        yield build_minimum_row(
            "Over the same steps in Rust, a match at a time", python_rate / native_rate, "{:.0%}", 0.5
        )
        ratio = python_rate * study["play_seconds"] / study["matches"] / DECISION_COUNT
        yield build_minimum_row("Over a study, which makes no arrays", ratio, "{:.0%}", 0.5)
    yield build_minimum_row(
        "Steps of a batch of 2,048 against `nearest`", measure_step_rate(2048, "nearest"), RATE_FORMAT
    )
    yield build_minimum_row(
        "Of 128, with random actions", measure_step_rate(128, "nearest", actions="sample"), RATE_FORMAT
    )
    yield build_minimum_row(
        "Of 16, with 8 seats and 500 planets",
        measure_step_rate(16, "nearest", "dict(seats=8, planets=500)"),
        RATE_FORMAT,
    )


def benchmark_scale() -> Iterator[ResultRow]:
    for workload, options in (
        ("1,000 matches of two scripts", "--matches 1000"),
        ("Ten times the matches", "--matches 10000"),
        ("Ten times the days", "--matches 1000 --set days=140"),
        ("Ten times the planets", "--matches 1000 --set planets=640"),
    ):
        yield ResultRow(workload, str(time_command(f"tournament rusher expander --threads 1 {options}", 1)))


def benchmark_millions() -> Iterator[ResultRow]:
    measurement = time_command(f"tournament nearest nearest {SHORT_MATCH} --matches 10000000 --json", 1)
    is_met = measurement.peak_megabytes < 1000 and measurement.overhead_fraction < 0.25
    overhead_per_match = format_duration(measurement.overhead_fraction * measurement.seconds / 1e7)
    result = f"{measurement}, {measurement.overhead_fraction:.0%} not playing ({overhead_per_match} a match)"
    yield ResultRow("10 million short matches", result, "1 GB, 25%", is_met)


def benchmark_build() -> Iterator[ResultRow]:
    with tempfile.TemporaryDirectory() as target:
        directory_options = [f"--config=build.{key}='{target}'" for key in ("target-dir", "build-dir")]
        measurement = time_process(
            "cargo", "build", "--release", "--jobs=2", f"--manifest-path={ROOT}/Cargo.toml", *directory_options
        )
    yield build_duration_row("A cold build on two cores", measurement.seconds, 360)


GROUPS = {
    "matches": benchmark_matches,
    "bots": benchmark_bots,
    "engine": benchmark_engine,
    "fleet": benchmark_fleet,
    "calculators": benchmark_calculators,
    "studies": benchmark_studies,
    "tools": benchmark_tools,
    "audits": benchmark_audits,
    "programs": benchmark_programs,
    "python": benchmark_python,
    "learning": benchmark_learning,
    "scale": benchmark_scale,
    "millions": benchmark_millions,
    "build": benchmark_build,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - GROUPS.keys():
        sys.exit(f"unknown group {min(unknown)!r}; expected one of {', '.join(GROUPS)}")
    selected_groups = sys.argv[1:] or list(GROUPS)
    if {"python", "learning"} & {*selected_groups} and not importlib.util.find_spec("tiltyard"):
        sys.exit("the `python` and `learning` groups need the package; install it, or name the other groups")
    print("| Work | Tiltyard | Goal | Fastest peer | Met |\n|---|---|---|---|---|")
    for name in selected_groups:
        for row in GROUPS[name]():
            met = {True: "yes", False: "**no**", None: ""}[row.is_met]
            print(f"| {row.workload} | {row.result} | {row.goal} | {row.peer} | {met} |", flush=True)
