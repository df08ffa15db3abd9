"""Whatever happens to a sweep, the same command completes it with the same numbers."""

import errno
import os
import random
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

import recloop
from recloop import InputError, Results
from recloop.results.run import Run
from recloop.scenarios.runner import loop, workers
from samples import random_log

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

LOG = random_log(0, users=100, items=200, events=3000)
GRID = {"rerankers.cp.weight": [0.3, 0.6, 0.9], "k": [3, 5]}
SIZES = {"rounds": 6, "seeds": 4}
RUNS = 32 + 8 + 8  # of the arms, of plain als to measure costs from, and offline
KILLS = int(os.environ.get("RECLOOP_TEST_KILLS", "3"))
COMMAND = [
    *(sys.executable, "-c", "from recloop.scenarios.cli.app import main; main()"),
    *("sweep", "--data", "log.csv", "--arm", "als+cp", "--jobs", "2", "--out", "here"),
    *(f"--grid={key}={','.join(map(str, values))}" for key, values in GRID.items()),
    *(f"--{key}={value}" for key, value in SIZES.items()),
]


def sweep(data="log.csv", **options):
    defaults = {"jobs": 1, "out": "here", "progress": False}
    return recloop.sweep(grid=GRID, data=data, arms=["als+cp"], **SIZES, **defaults | options)


@pytest.fixture(scope="module")
def expected():
    return sweep(LOG, out=False).metrics


@pytest.fixture(autouse=True)
def _a_log_and_no_figures(_in_an_empty_folder, monkeypatch):
    LOG.to_csv("log.csv", index=False)
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


@pytest.fixture
def start():
    """Starts the command in a process group of its own, which ends with the test."""
    started = []

    def call():
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        # A test run that was started in the background would pass on that it ignores Ctrl-C.
        hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen(COMMAND, start_new_session=True, preexec_fn=hear, **pipes))
        return started[-1]

    yield call
    for command in started:
        command.kill()
        command.communicate()


def stored():
    return {path.name: path.stat().st_mtime_ns for path in Path("here/runs").glob("*.npz")}


def wait_for_runs(command, count):
    while len(stored()) < count and command.poll() is None:
        time.sleep(0.002)
    assert len(stored()) >= count


def assert_complete(expected, before=None):
    pd.testing.assert_frame_equal(
        pd.read_parquet("here/metrics.parquet"), expected, check_exact=True
    )
    assert len(stored()) == RUNS
    assert (before or {}).items() <= stored().items()
    assert not list(Path("here").rglob(".recloop-partial-*"))


def test_killing_the_command_loses_and_repeats_no_finished_run(expected, start):
    moments, before = random.Random(0), {}
    # The last of these falls while the tables and figures are being written.
    for count in [*sorted(moments.choices(range(RUNS), k=KILLS - 1)), RUNS]:
        command = start()
        wait_for_runs(command, count)
        time.sleep(moments.uniform(0, 0.03 if len(before) < count < RUNS else 1.5))
        command.kill()
        command.communicate(timeout=60)  # the pipe stays open for as long as a worker lives
        assert before.items() <= stored().items()
        before = stored()
    sweep()
    assert_complete(expected, before)


def test_a_killed_worker_costs_only_time(expected, start):
    command = start()
    wait_for_runs(command, 2)
    children = psutil.Process(command.pid).children()
    next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
    command.communicate(timeout=300)
    assert command.returncode == 0
    assert_complete(expected)


def test_ctrl_c_stops_and_says_how_to_go_on(expected, start):
    command = start()
    wait_for_runs(command, 2)
    os.killpg(command.pid, signal.SIGINT)
    messages = command.communicate(timeout=60)[1]
    assert command.returncode == 130
    assert f"{len(stored())} of {RUNS} runs are stored in here. Repeat the command" in messages
    assert "Traceback" not in messages
    before = stored()
    sweep()
    assert_complete(expected, before)


def test_two_commands_share_a_folder(expected, start):
    command = start()
    wait_for_runs(command, 1)
    sweep()
    command.communicate(timeout=300)
    assert command.returncode == 0
    assert_complete(expected)


def test_a_failed_write_or_a_cut_file_is_made_good(expected, cli, monkeypatch):
    real = Run.write

    def until_the_disk_is_full(run, file):
        real(run, file)
        if len(stored()) == 5:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Run, "write", until_the_disk_is_full)
        status, _, messages = cli(*COMMAND[3:], "--jobs=1")
    assert status == 1
    assert "No space left" in messages
    assert f"5 of {RUNS} runs are stored" in messages
    before = stored()
    os.truncate(Path("here/runs", before.popitem()[0]), 100)
    sweep()
    assert_complete(expected, before)


@pytest.mark.parametrize(("error", "status"), [(KeyError("oops"), 1), (InputError("oops"), 2)])
@pytest.mark.parametrize("arm", ["als+cp", "organic"])
def test_a_failed_run_is_named_and_the_others_finish(
    expected, cli, monkeypatch, arm, error, status
):
    real = loop.make_platform

    def fails_at_one_point(which, k, state):
        if which.name == arm and k == 3:
            raise error
        return real(which, k, state)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "make_platform", fails_at_one_point)
        found, output, messages = cli(*COMMAND[3:], "--jobs=1")
    assert found == status
    assert f"{arm}, rerankers.cp.weight=0.3, k=3, seed 0, 1, 2, 3" in messages
    assert ("Traceback" in messages) == (status == 1)
    assert "k=5" in output
    assert len(stored()) == RUNS - (4 if arm == "organic" else 12)
    assert set(Results.open("here").metrics.query("k == 3")["arm"]) == {"als+cp", "organic"} - {arm}
    before = stored()
    sweep()
    assert_complete(expected, before)


def test_a_run_that_always_kills_its_worker_is_the_only_one_to_fail(monkeypatch):
    def run_task(shared, task, threads):  # travels by value, so that the workers get it
        from recloop.scenarios.runner.workers import run_task

        if task.arm.name == "popular" and task.seed == 1:
            os._exit(1)
        return run_task(shared, task, threads)

    monkeypatch.setattr(workers, "run_task", run_task)
    with pytest.raises(recloop.RunError, match=r"1 of 4 .*\n.*died.*\n  popular, seed 1") as caught:
        recloop.run(data=LOG, arms=["popular"], rounds=1, seeds=2, jobs=2, progress=False)
    assert len(caught.value.results.experiment.cells) == 3


def test_two_jobs_give_the_numbers_of_one(expected):
    pd.testing.assert_frame_equal(sweep(jobs=2, out=False).metrics, expected, check_exact=True)


def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_dies(expected, monkeypatch):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    on_loopback["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster:
        real = Run.write

        def kills_a_worker(run, file):
            if len(stored()) == 3:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
            real(run, file)

        monkeypatch.setattr(Run, "write", kills_a_worker)
        monkeypatch.setattr(loop, "make_platform", None)  # nothing may run in this process
        sweep(LOG, cluster=cluster.scheduler_address)  # with no file for a worker to read
    assert_complete(expected)


def test_a_cluster_that_does_not_answer_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("recloop.scenarios.runner.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        sweep(cluster=f"tcp://127.0.0.1:{port}")
    assert not Path("here").exists()
