"""An outside program as a method."""

import shlex
import sys
from pathlib import Path

import psutil
import pytest
from builders import PROGRAM

import bgbench

COMMAND = "run", "-m", "dataset=folder", "algorithm=command"


@pytest.fixture
def program(square):
    Path("my prog.py").write_text(PROGRAM)
    return f"algorithm.command={shlex.quote(sys.executable)} 'my prog.py' {{frames}} {{masks}} {{level}}"


def test_an_outside_program_is_swept_timed_and_known_by_its_files(program, cli):
    cli(*COMMAND, program, "algorithm.level=170,255")
    scores = bgbench.load_results().set_index("label")
    assert scores["f_measure"].to_dict() == {"command level=170": 1, "command level=255": 0}
    assert (scores["fps"] > 0).all() and scores["looks_ahead"].all()
    assert "1 of 1 units were stored" in cli(*COMMAND, program, "algorithm.level=170", "algorithm.time_limit=50")
    Path("my prog.py").write_text(PROGRAM.replace("> float", "< float"))
    cli(*COMMAND, program, "algorithm.level=170")
    assert bgbench.load_results()["f_measure"].tolist() == [0]


def test_a_program_that_fails_hangs_or_skips_is_named_with_its_output(program, cli):
    message = cli(
        *COMMAND, program, "algorithm.level='x; touch hacked',hangs,skips,170", "algorithm.time_limit=4", fails=True
    )
    assert all(words in message for words in ("status 1", "time_limit=4", "in000001.png (mask 1) is missing"))
    assert "started with x; touch hacked" in Path("results/failures.log").read_text() and not Path("hacked").exists()
    child = int(Path("child.pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"
    assert bgbench.load_results()["label"].tolist() == ["command level=170"]
