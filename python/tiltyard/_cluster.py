"""Execution of match tasks on a Dask cluster."""

from __future__ import annotations

import pickle
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import TYPE_CHECKING

from . import _native
from ._callbacks import PythonCallbacks

if TYPE_CHECKING:
    from distributed import Client

VERSION = f"{_native.VERSION} (engine {_native.ENGINE}, run format {_native.FORMAT})"

_POLL_INTERVAL_SECONDS = 0.005
# A callback may seed a global RNG, so a worker runs one task with callbacks at a time.
_CALLBACK_LOCK = threading.Lock()


def submit_tasks(client: Client, callbacks: PythonCallbacks, tasks: list[str]) -> Iterator[list[bytes]]:
    """Yields each task's blocks in completion order.

    While no task is complete it yields an empty list at each poll, so that the caller can check for cancellation.
    """
    import cloudpickle
    from distributed import KilledWorker, as_completed

    # As a task's result, the pickle is transferred once, and Dask recomputes it if the worker that stores it dies.
    pickled_callbacks = client.submit(bytes, cloudpickle.dumps(callbacks), pure=False)
    futures = client.map(
        run_task, tasks, pickled_callbacks=pickled_callbacks, client_version=VERSION, key="tiltyard", pure=False
    )
    completions = as_completed(futures, with_results=True, raise_errors=False)
    # Dask frees a result when the last reference to its future is dropped.
    del futures
    try:
        while not completions.is_empty():
            if not completions.has_ready():
                time.sleep(_POLL_INTERVAL_SECONDS)
                yield []
                continue
            future, blocks = next(completions)
            yield blocks if isinstance(blocks, list) else future.result()
    except (CancelledError, KilledWorker) as error:
        raise _native.RunError(f"the Dask cluster could not complete a task: {error}") from error
    finally:
        with completions.lock:
            pending_futures = list(completions.futures)
        if pending_futures and client.status == "running":
            client.cancel(pending_futures)


def run_task(task: str, pickled_callbacks: bytes, client_version: str) -> list[bytes]:
    """Plays `task` on a worker, and returns its serialized blocks."""
    if client_version != VERSION:
        raise _native.InputError(
            f"a worker has Tiltyard {VERSION}, and the client has {client_version}; "
            "install the same wheel on every machine"
        )
    callbacks = pickle.loads(pickled_callbacks)
    with _CALLBACK_LOCK if callbacks else nullcontext():
        return _native.play_task(task, callbacks)
