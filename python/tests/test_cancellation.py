"""Each call has its own cancellation token, and releases the GIL."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import tiltyard

TIMEOUT_SECONDS = 120

requires_posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals or pseudo-terminals")


@contextmanager
def run_background_study():
    """Keeps a study of 400 matches blocked in its first match, and asserts that it finishes after the block exits."""
    has_started = threading.Event()
    may_continue = threading.Event()

    def play_match(params, seed, players):
        has_started.set()
        assert may_continue.wait(TIMEOUT_SECONDS)
        return [1, 0]

    with ThreadPoolExecutor() as executor:
        future = executor.submit(tiltyard.tournament, arena=play_match, matches=400)
        assert has_started.wait(TIMEOUT_SECONDS)
        try:
            yield may_continue, future
        finally:
            may_continue.set()
        assert future.result(TIMEOUT_SECONDS).matches.height == 400


@requires_posix
def test_interrupt_does_not_cancel_a_study_in_another_thread():
    is_interrupted = threading.Event()

    def handle_signal(signal_number, frame):
        is_interrupted.set()
        raise KeyboardInterrupt

    def interrupt_main_thread(params, seed, players):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        assert is_interrupted.wait(TIMEOUT_SECONDS)
        # The background study runs to its end while this one is cancelled and has not yet returned.
        may_continue.set()
        future.exception(TIMEOUT_SECONDS)
        return [1, 0]

    previous_handler = signal.signal(signal.SIGUSR1, handle_signal)
    try:
        with run_background_study() as (may_continue, future), pytest.raises(KeyboardInterrupt) as raised:
            tiltyard.tournament(arena=interrupt_main_thread, matches=400, out="interrupted")
    finally:
        signal.signal(signal.SIGUSR1, previous_handler)
    assert "kept in interrupted" in raised.value.__notes__[-1]


def test_exception_does_not_cancel_a_study_in_another_thread():
    with run_background_study(), pytest.raises(ZeroDivisionError):
        tiltyard.tournament(arena=lambda *_: 1 / 0, matches=400)


def test_study_releases_the_gil():
    study = threading.Thread(target=tiltyard.tournament, args=[["rusher", "turtle"]], kwargs={"matches": 200})
    study.start()
    concurrent_poll_count = 0
    while study.is_alive():
        concurrent_poll_count += any(Path().glob("runs/*/run.json")) and not any(Path().glob("runs/*/summary.json"))
        time.sleep(0.001)
    assert concurrent_poll_count > 0


LONG_STUDY_SCRIPT = """
import signal, tiltyard
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    tiltyard.tournament(["rusher", "turtle"], matches=10**8, out="long", threads=1)
except KeyboardInterrupt:
    print(tiltyard.tournament(["nearest", "random"], matches=4).summary["matches"])
"""


@requires_posix
def test_sigint_cancels_a_study_and_the_next_call_succeeds():
    with subprocess.Popen([sys.executable, "-c", LONG_STUDY_SCRIPT], stdout=subprocess.PIPE, text=True) as child:
        try:
            while child.poll() is None and not Path("long/experiment.toml").exists():
                time.sleep(0.01)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=TIMEOUT_SECONDS)[0] == "4\n"
        finally:
            child.kill()


@requires_posix
def test_progress_bar_is_drawn_on_a_terminal():
    import select

    reader, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    output = b""
    with subprocess.Popen([sys.executable, "-c", LONG_STUDY_SCRIPT], stderr=terminal, env=environment) as child:
        os.close(terminal)
        # Reading raises OSError if the child has exited.
        with suppress(OSError):
            while b"100,000,000" not in output and select.select([reader], [], [], TIMEOUT_SECONDS)[0]:
                output += os.read(reader, 1024)
        child.kill()
    os.close(reader)
    assert b"100,000,000" in output
