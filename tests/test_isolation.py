"""Nothing that a user's class holds passes from one video to the next."""

import importlib
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from builders import counts, own_sequence

import bgbench
from bgbench.testing import moving_square

VIDEO, TRUTH = moving_square(40, (24, 36))


LEAKS = """
import functools, threading
import numpy as np
import leaky_helper

SEEN, FIRST = [], None

def differs(frame, first):
    return abs(frame.astype(int) - first).max(axis=2) > 50

class OnTheClass:
    frames = []
    def apply(self, frame):
        self.frames.append(frame)
        return differs(frame, OnTheClass.frames[0])

class AddedToTheClass:
    def apply(self, frame):
        type(self).first = getattr(self, "first", frame)
        return differs(frame, self.first)

class InAList:
    def apply(self, frame):
        SEEN.append(frame)
        return differs(frame, SEEN[0])

class InAGlobal:
    def apply(self, frame):
        global FIRST
        FIRST = frame if FIRST is None else FIRST
        return differs(frame, FIRST)

class InADefault:
    def apply(self, frame, seen={}):
        return differs(frame, seen.setdefault("first", frame))

class InAHelper:
    def apply(self, frame):
        return differs(frame, leaky_helper.first_of(frame))

@functools.cache
def store():
    return {}

class InACache:
    def apply(self, frame):
        return differs(frame, store().setdefault("first", frame))

class InSomethingUncopyable:
    local = threading.local()
    def apply(self, frame):
        return differs(frame, vars(self.local).setdefault("first", frame))
"""


@pytest.mark.parametrize("name", [line[6:-1] for line in LEAKS.splitlines() if line.startswith("class")])
def test_no_state_passes_between_videos_or_settings(name, monkeypatch, in_this_process):
    Path("leaky.py").write_text(LEAKS)
    Path("leaky_helper.py").write_text("KEPT = []\ndef first_of(frame):\n    KEPT.append(frame)\n    return KEPT[0]\n")
    monkeypatch.syspath_prepend(os.curdir)
    for module in ("leaky", "leaky_helper"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    for number in range(2):
        own_sequence(f"data/folder/{number}", VIDEO ^ np.uint8(255 * number), TRUTH)
    target = getattr(importlib.import_module("leaky"), name)
    scores = bgbench.evaluate(target, "folder", seed=[0, 1], engine={"workers": 1})
    assert len(scores) == 4 and not scores["errors"].any() and not sys.modules["leaky"].SEEN


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_global_random_numbers_follow_the_seed_alone(library, cdnet, in_this_process):
    module = pytest.importorskip(library)

    class Dice:
        def apply(self, frame):
            if library == "torch":
                return module.rand(frame.shape[:2]) < 0.5
            return np.random.random(frame.shape[:2]) < random.random()  # noqa: NPY002

    both = bgbench.evaluate(Dice, "cdnet", seed=[0, 1])
    assert (
        counts(both.query("seed == 1"))
        == counts(bgbench.evaluate(Dice, "cdnet", seed=1))
        != counts(both.query("seed == 0"))
    )
