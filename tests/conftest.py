import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hypothesis
import pytest
from builders import cdnet_video, own_sequence

from bgbench.cli.main import main
from bgbench.runs.execute import run_work
from bgbench.testing import moving_square

hypothesis.settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")
REAL_DATA = Path(os.environ.get("BGBENCH_DATA") or "datasets").absolute()


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """No test sees the real datasets, or the checkout, unless it asks."""
    monkeypatch.setenv("BGBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="session")
def real():
    def find(relative):
        if not (REAL_DATA / relative).exists():
            pytest.skip(f"needs real video: BGBENCH_DATA holds no {relative}")
        return REAL_DATA / relative

    return find


@pytest.fixture
def cdnet(tmp_path):
    """Three tiny videos in CDnet's layout, in the default place."""
    root = tmp_path / "data" / "cdnet"
    for seed, video in enumerate(["baseline/highway", "baseline/office", "shadow/cubicle"]):
        cdnet_video(root / video, seed)
    return root


@pytest.fixture
def square():
    """One small sequence of the `folder` dataset, in the default place."""
    own_sequence("data/folder/a", *moving_square(40, (24, 36)))


@pytest.fixture
def in_this_process(monkeypatch):
    """So that a test sees what a method does."""
    monkeypatch.setattr("bgbench.runs.local._Worker.run", lambda self, work: run_work(work, self.session.conditions))


@pytest.fixture
def cli(capsys):
    """Runs a command here, and returns what it printed. With `fails=True`, returns its one message."""

    def run(*words, fails=False):
        try:
            main([str(word) for word in words])
        except SystemExit as stop:
            if stop.code:
                assert fails, stop.code
                run.printed = capsys.readouterr().out
                return str(stop.code)
        assert not fails, "the command succeeded"
        return capsys.readouterr().out

    return run


@pytest.fixture
def helpers_at_work(monkeypatch):
    """Makes a helper thread do the bands of every kernel that is shared out, and lists each time that it did."""
    from bgbench.kernels import threads

    taken = []

    class Pool:
        def submit(self, work, first):
            with ThreadPoolExecutor(1) as helper:
                taken.append(first)
                return helper.submit(work, first)

    monkeypatch.setattr(threads, "_pool", lambda process: Pool())
    return taken


@pytest.fixture
def spawn():
    """Starts a command in a new process, and ends it after the test."""
    started = []

    def start(*words, **options):
        command = [sys.executable, *map(str, words)]
        started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
