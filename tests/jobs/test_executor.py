import os
import socket
import subprocess
import sys
import tempfile

import psutil
import pytest
from dask_cluster import wait_for

from lj3dkit.errors import InputError
from lj3dkit.jobs import executor, open_workspace
from lj3dkit.jobs.executor import open_executor


def test_jobs_are_drawn_as_needed_and_no_port_is_opened():
    drawn, results = [], {}
    with open_executor(2) as pool:
        for job, square in pool.run(lambda n: n * n, (drawn.append(n) or n for n in range(30))):
            results[job] = square
            assert len(drawn) <= len(results) + 2
        assert not any(child.net_connections("inet") for child in psutil.Process().children(recursive=True))
        with pytest.raises(ZeroDivisionError):
            list(pool.run(lambda n: 1 / n, [0]))
    assert results == {n: n * n for n in range(30)}


def test_a_workers_temporary_files_go_with_the_run(tmp_path):
    with open_workspace(tmp_path / "private", 1, None) as pool:
        ((_, left),) = pool.run(lambda _: tempfile.mkdtemp(), [0])
        assert os.path.exists(left)
    assert not os.path.exists(left)


def test_a_death_is_retried_and_fails_only_its_own_job(tmp_path):
    def work(job):
        if job == "always" or (job == "once" and not (tmp_path / job).exists()):
            (tmp_path / job).touch()
            os._exit(9)
        return job

    with open_executor(2) as pool:
        results = dict(pool.run(work, ["always", "once", "never"]))
    assert results == {"always": None, "once": "once", "never": "never"}


def test_workers_end_with_a_killed_parent():
    script = """
import os, time
from lj3dkit.jobs.executor import open_executor
with open_executor(1) as pool:
    list(pool.run(lambda _: (print(os.getpid(), flush=True), time.sleep(300)), [0]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def is_gone():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_for(is_gone, 30)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"cannot reach .* {address}"), open_executor(scheduler=address):
            pass
    with pytest.raises(InputError, match="must be an address"), open_executor(scheduler=""):
        pass


def test_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"lj3dkit\[cluster\]"), open_executor(scheduler="tcp://127.0.0.1:1"):
        pass
