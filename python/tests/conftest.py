import importlib
import json
import subprocess
import sys

import pytest
from distributed import Client, LocalCluster


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_command():
    """Runs the command line, and returns the completed process."""
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "tiltyard", *arguments], capture_output=True, text=True
    )


@pytest.fixture
def run_json(run_command):
    """Runs the command line with --json, and returns its parsed output."""

    def run_json_command(*arguments):
        process = run_command(*arguments, "--json")
        assert process.returncode == 0, process.stderr
        return json.loads(process.stdout)

    return run_json_command


@pytest.fixture
def create_module(tmp_path, monkeypatch):
    """Writes and imports a module. Its functions and classes are pickled by name, as those of a user's package are."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def write_and_import(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        names.append(name)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield write_and_import
    for name in names:
        del sys.modules[name]


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """A Dask client of two worker processes on the loopback interface, in a working directory of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workers"))
        cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
        )
        with cluster, Client(cluster) as client:
            yield client
