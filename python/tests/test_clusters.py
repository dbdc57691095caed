import shutil
import sys
from pathlib import Path

import psutil
import pytest
import tiltyard
from distributed import SchedulerPlugin
from tiltyard import _cluster

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAYERS = ["rusher", "nearest", "random"]
SMALL_STUDY = {"set": {"days": 4, "planets": 16}, "seed": 5}


def get_worker_pids(client):
    return {nanny.worker_address: nanny.pid for nanny in client.cluster.workers.values()}


def get_digest(run):
    return run.summary["digest"]


def test_digest_is_equal_for_command_python_shards_and_cluster_with_killed_worker(client, run_json):
    class WorkerKillerPlugin(SchedulerPlugin):
        """Kills the worker that finishes the twentieth task."""

        name = "killer"
        finished_count = 0

        def transition(self, key, start, finish, *args, worker=None, **kwargs):
            if (start, finish) == ("processing", "memory"):
                self.finished_count += 1
                if self.finished_count == 20:
                    psutil.Process(pids[worker]).kill()

    pids = get_worker_pids(client)
    client.register_plugin(WorkerKillerPlugin())
    options = SMALL_STUDY | {"matches": 600}
    on_cluster = tiltyard.tournament(PLAYERS, client=client, **options)
    client.unregister_scheduler_plugin("killer")
    client.wait_for_workers(2)
    assert len({*pids.values()} - {*get_worker_pids(client).values()}) == 1

    shards = [tiltyard.tournament(PLAYERS, shard=f"{index}/3", **options).folder for index in range(3)]
    arguments = ["tournament", *PLAYERS, "--set", "days=4", "--set", "planets=16", "--seed", "5", "--matches", "600"]
    runs = [on_cluster, tiltyard.tournament(PLAYERS, **options), tiltyard.merge(shards, "merged")]
    assert {get_digest(run) for run in runs} == {run_json(*arguments)["digest"]}


def test_cluster_listens_only_on_loopback(client):
    processes = [psutil.Process(pid) for pid in [None, *get_worker_pids(client).values()]]
    sockets = [socket for process in processes for socket in process.net_connections() if socket.status == "LISTEN"]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_sequential_study_stops_at_the_same_match_on_a_cluster(client):
    local, remote = (
        tiltyard.duel("rusher", "idle", elo1=100, client=executor, **SMALL_STUDY) for executor in (None, client)
    )
    assert get_digest(local) == get_digest(remote)


def test_python_games_and_bots_are_serialized_to_workers(client):
    class RandomExitBot:
        def decide(self, observation, rng):
            return [{"order": "exit", "planet": rng.integers(16)}]

    def play_match(params, seed, players):
        return [seed % 3, 1]

    for options in ({"players": [RandomExitBot, "nearest"], **SMALL_STUDY}, {"arena": play_match}):
        local, remote = (tiltyard.tournament(matches=8, client=executor, **options) for executor in (None, client))
        assert get_digest(local) == get_digest(remote)


def test_worker_exception_is_raised_in_the_client(client):
    with pytest.raises(ZeroDivisionError):
        tiltyard.tournament(arena=lambda *_: 1 / 0, matches=4, client=client)


def patch_task_submission(monkeypatch, set_up, tear_down):
    """Calls `set_up` before each round's tasks and `tear_down` after them, to simulate workers with other files."""
    submit_tasks = _cluster.submit_tasks

    def submit_patched_tasks(*arguments):
        set_up()
        try:
            yield from submit_tasks(*arguments)
        finally:
            tear_down()

    monkeypatch.setattr(_cluster, "submit_tasks", submit_patched_tasks)


def test_unit_file_is_sent_to_workers(client, monkeypatch):
    units = Path(shutil.copy(EXAMPLES.parent / "harness/core/src/fleet/data/units.csv", "units.csv")).absolute()
    options = {"arena": "fleet", "set": {"units": units}, "matches": 8}
    local = tiltyard.tournament(**options)
    patch_task_submission(monkeypatch, lambda: units.rename("renamed"), lambda: Path("renamed").rename(units))
    assert get_digest(tiltyard.tournament(client=client, **options)) == get_digest(local)


def test_worker_without_the_program_files_is_rejected(client, monkeypatch):
    game = Path(shutil.copy(EXAMPLES / "duel_game.py", "."))
    options = {"arena": f'cmd:"{sys.executable}" {game}', "players": ["knight", "archer"], "matches": 4}
    assert get_digest(tiltyard.tournament(client=client, **options)) == get_digest(tiltyard.tournament(**options))
    patch_task_submission(monkeypatch, game.unlink, lambda: None)
    with pytest.raises(tiltyard.InputError, match="missing or different on a worker"):
        tiltyard.tournament(client=client, **options)


def test_worker_with_another_version_is_rejected(client):
    def set_version(version):
        from tiltyard import _cluster

        _cluster.VERSION = version

    client.run(set_version, "0.0.1")
    try:
        with pytest.raises(tiltyard.InputError, match=r"a worker has Tiltyard 0\.0\.1"):
            tiltyard.tournament(PLAYERS, matches=12, client=client)
    finally:
        client.run(set_version, _cluster.VERSION)


def test_merge_rejects_missing_repeated_and_mismatched_shards(run_command):
    def play_shard(index, seed=1):
        return str(tiltyard.tournament(PLAYERS, shard=f"{index}/2", seed=seed, matches=12).folder)

    first = play_shard(0)
    second = play_shard(1)
    mismatched = play_shard(1, seed=2)
    cases = {"missing": [first], "repeated": [first, first, second], "another experiment": [first, mismatched]}
    for message, shards in cases.items():
        with pytest.raises(tiltyard.InputError, match=message):
            tiltyard.merge(shards, "merged")
        assert run_command("merge", *shards, "--out", "merged").returncode == 2
