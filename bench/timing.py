"""Runs and times programs, and formats the rows of the results table."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# The duration of calibrate.rs's step on the machine where the peers were measured.
REFERENCE_STEP_NS = 2.43


class ResultRow(NamedTuple):
    workload: str
    result: str
    goal: str = ""
    is_met: bool | None = None
    peer: str = ""


@dataclass
class Measurement:
    stdout: str
    seconds: float
    peak_megabytes: float

    @property
    def output_json(self) -> Any:
        return json.loads(self.stdout)

    @property
    def overhead_fraction(self) -> float:
        """The fraction of a study's time spent on its tables, summary and report. Journal writes count as play time."""
        return float(1 - self.output_json["play_seconds"] / self.seconds)

    def __str__(self) -> str:
        return f"{format_duration(self.seconds)}, {self.peak_megabytes:.0f} MB"


def time_process(*arguments: str | Path, read_stdout: bool = True) -> Measurement:
    """Runs a program once in a temporary directory, so that no earlier run is resumed."""
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile("w+") as stdout:
        start_time = time.perf_counter()
        with subprocess.Popen(arguments, cwd=directory, stdout=stdout, stderr=subprocess.PIPE, text=True) as child:
            stderr = child.stderr and child.stderr.read()
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start_time
        if status:
            sys.exit(f"command failed: {shlex.join(map(str, arguments))}\n{stderr}")
        stdout.seek(0)
        peak_megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Measurement(stdout.read() if read_stdout else "", seconds, peak_megabytes)


def run_cargo(*arguments: str, **environment: str) -> str:
    return subprocess.check_output(["cargo", *arguments], cwd=ROOT, env=os.environ | environment, text=True)


@cache
def build_binary() -> Path:
    run_cargo("build", "--release")
    workspace = json.loads(run_cargo("metadata", "--no-deps", "--format-version=1"))
    return Path(workspace["target_directory"], "release/tiltyard")


def time_command(command_line: str, repeat_count: int = 3) -> Measurement:
    """Returns the fastest of `repeat_count` runs of `tiltyard` with the arguments in `command_line`."""
    # A child inherits this process's peak RSS, so text output, which can be large, is not read into memory.
    runs = [
        time_process(build_binary(), *shlex.split(command_line), read_stdout="--json" in command_line)
        for _ in range(repeat_count)
    ]
    return min(runs, key=lambda measurement: measurement.seconds)


def time_statement(statement: str, setup: str = "", repeat_count: int = 3) -> float:
    """Returns the minimum time of `statement` in seconds, with the package imported."""
    setup = f"import numpy as np, tiltyard\nfrom tiltyard.learning import ConquestEnv, ConquestVectorEnv\n{setup}"
    code = f"import timeit; print(min(timeit.repeat({statement!r}, {setup!r}, number=1, repeat={repeat_count})))"
    return float(time_process(sys.executable, "-c", code).output_json)


def measure_throughput(bench: str, name: str) -> float:
    """Returns the elements per second of one criterion benchmark in `tiltyard-bots`."""
    with tempfile.TemporaryDirectory() as home:
        options = ("--warm-up-time=0.3", "--measurement-time=1.5")
        run_cargo(
            "bench", "--quiet", "-p", "tiltyard-bots", "--bench", bench, "--", name, *options, CRITERION_HOME=home
        )
        [directory] = Path(home).glob("*/*/new")
        metadata = json.loads((directory / "benchmark.json").read_text())
        estimates = json.loads((directory / "estimates.json").read_text())
    return float(metadata["throughput"]["Elements"] / estimates["median"]["point_estimate"] * 1e9)


@cache
def measure_peer_scale() -> float:
    with tempfile.TemporaryDirectory() as directory:
        time_process("rustc", "-O", ROOT / "bench/calibrate.rs", "-o", f"{directory}/step")
        step = min(float(time_process(f"{directory}/step").output_json) for _ in range(3))
    print(f"One calibration step takes {step:.2f} ns here.", file=sys.stderr)
    return step / REFERENCE_STEP_NS


def format_duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    scale, unit = next((unit for unit in units if seconds >= 0.9995 * unit[0]), units[-1])
    return f"{seconds / scale:.3g} {unit}" if seconds < 999 else f"{seconds:,.0f} s"


def build_speedup_row(
    workload: str, seconds: float, peer: str, peer_seconds: float, goal: float | None = None
) -> ResultRow:
    """`goal` is the minimum speedup over `peer`, whose time is first scaled to this machine."""
    peer_seconds *= measure_peer_scale()
    row = ResultRow(
        workload,
        f"{format_duration(seconds)}, {peer_seconds / seconds:,.1f}x",
        peer=f"{peer}, {format_duration(peer_seconds)}",
    )
    return row._replace(goal=f"{goal:,}x", is_met=peer_seconds / seconds >= goal) if goal else row


def build_duration_row(workload: str, seconds: float, goal: float | None = None) -> ResultRow:
    """`goal` is the maximum duration, in seconds."""
    row = ResultRow(workload, format_duration(seconds))
    return row._replace(goal=format_duration(goal), is_met=seconds <= goal) if goal else row


def build_minimum_row(workload: str, value: float, template: str, goal: float | None = None) -> ResultRow:
    """`goal` is the minimum of `value`. `template` is the format string of both."""
    row = ResultRow(workload, template.format(value))
    return row._replace(goal=template.format(goal), is_met=value >= goal) if goal else row
