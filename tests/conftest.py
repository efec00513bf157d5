import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import settings

from lj3dkit.cli import main
from lj3dkit.tuning import tune_process

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads, or its threads spin beside the other workers
tune_process()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """Keep the index of stored paths out of the user's home."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, holding `data/`, `bench/` and `tools/`."""
    if not os.environ.get("LJ3DKIT_DATA"):
        pytest.skip("set LJ3DKIT_DATA to the folder of public data")
    return Path(os.environ["LJ3DKIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def examples():
    """The simulated cells that ship with the project."""
    return Path(__file__).parent.parent / "data"


@pytest.fixture
def cli():
    """Run the command line in this process; an unexpected exception fails the test."""
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def in_process(monkeypatch):
    """Spares the start of workers where they are not what is tested."""

    @contextmanager
    def open_executor(*_):
        yield SimpleNamespace(run=lambda function, jobs: ((job, function(job)) for job in jobs), close=lambda: None)

    monkeypatch.setattr("lj3dkit.jobs.workspace.open_executor", open_executor)


@pytest.fixture
def pymol():
    """Run PyMOL in a folder, and return what it prints."""
    if not (program := shutil.which("pymol")):
        pytest.skip("PyMOL is not on PATH")
    # Debian's launcher runs the first python3 on PATH. That must be the one beside it, and not a virtual environment's.
    env = os.environ | {"PATH": os.pathsep.join([os.path.dirname(program), os.environ["PATH"]])}
    options = {"env": env, "text": True, "stderr": subprocess.STDOUT}
    return lambda folder, *words: subprocess.check_output([program, "-cq", *words], cwd=folder, **options)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    flags = "disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    flags += " use-angle=swiftshader enable-unsafe-swiftshader"  # WebGL without a graphics card
    flags += " disable-gpu-compositing disable-gpu-rasterization disable-accelerated-2d-canvas"  # slow through it
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)  # Chromium will not start in one as root
        arguments = [f"--{flag}" for flag in flags.split()]
        with playwright.chromium.launch(executable_path=chromium, args=arguments, chromium_sandbox=sandbox) as opened:
            yield opened
