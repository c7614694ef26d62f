"""The store, the engines and tuning: nothing lost, nothing repeated, nothing stale."""

import errno
import os
import signal
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml
from builders import cdnet_video, counts, save, wait_for

import bgbench
from bgbench.algorithms.dpgmm.model import DPGMM
from bgbench.frames import footage
from bgbench.results.store import Store

SWEEP = ["run", "-m", "dataset=cdnet", "algorithm=dpgmm,dpgmm_no_post,vibe", "seed=0,1"]
PLUG_IN = """
import os, pathlib, time
import numpy as np
from helper import LEVEL

class Red:
    def __init__(self, fault=None, delay=0):
        self.fault, self.delay = fault, delay

    def apply(self, frame):
        time.sleep(self.delay)
        if self.delay:
            pathlib.Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        if self.fault == "raises":
            raise RuntimeError("boom")
        if self.fault == "writes":
            frame[:] = 0
        if self.fault == "crashes":
            os._exit(9)
        return {"shape": np.zeros((2, 2), bool), "soft": frame[..., 0] / 25}.get(self.fault, frame[..., 0] > LEVEL)
"""
CUSTOM = ["run", "dataset=cdnet", "algorithm=custom", "algorithm._target_=mine.Red"]


@pytest.fixture
def plug_in():
    Path("mine.py").write_text(PLUG_IN), Path("helper.py").write_text("LEVEL = 170\n")


@pytest.fixture
def command(spawn):
    def run(*words, status=0):
        process = spawn("-m", "bgbench", *words)
        printed = process.communicate()[0]
        assert process.returncode == status, printed
        return printed

    return run


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or original(*arguments))
    return calls


def test_work_is_shared_and_never_repeated(cdnet, cli, monkeypatch):
    decoded, observed = calls_of(monkeypatch, footage, "read_frame"), calls_of(monkeypatch, DPGMM, "observe")
    sweep = [
        "run",
        "-m",
        "dataset=cdnet",
        "algorithm=dpgmm,dpgmm_no_post,dpgmm_con_com",
        "algorithm.sd_mult=0.6,1",
        "engine.workers=1",
    ]
    cli(*sweep)  # each video's first frame is also read for its depth
    assert (len(decoded), len(observed)) == (123, 240)
    assert "18 of 18 units were stored already" in cli(*sweep, "algorithm.confidence_cap=128.0")
    assert (len(decoded), len(observed)) == (123, 240)
    scores = bgbench.load_results()
    assert counts(scores[scores["label"] == "dpgmm_con_com"]) == counts(bgbench.evaluate("dpgmm_con_com", "cdnet"))


def test_a_unit_holds_its_frames_curve_and_provenance(cdnet):
    row = bgbench.evaluate("dpgmm_no_post", "cdnet", output="out").iloc[0]
    results = bgbench.Results("out")
    frames, curve, record = results.frames(row["key"]), results.curve(row["key"]), results.records[row["key"]]
    assert frames.index.tolist() == list(range(21, 41)) and frames["fp"].sum() == row["fp"]
    assert curve.loc[np.isclose(curve["threshold"], 0.6), ["tp", "fp"]].to_numpy().tolist() == [[row["tp"], row["fp"]]]
    assert row["best_threshold_f"] == curve["f_measure"].max() >= row["f_measure"]
    kept = frames["errors"][list(results.masks(row["key"]))]
    assert kept.nlargest(3).tolist() == frames["errors"].nlargest(3).tolist()
    assert (
        record.unit.settings["confidence_cap"] == 128
        and record.facts["versions"]["numba"]
        and record.facts["threads"] == 1
    )


def test_changed_data_supersedes_every_method_on_it(cdnet, cli):
    cli("run", "-m", "dataset=cdnet", "algorithm=dpgmm,vibe")
    save(cdnet / "baseline/highway/groundtruth/gt000040.png", np.zeros((24, 35), np.uint8))
    assert "2 of 3 units were stored" in cli("run", "dataset=cdnet")
    highway = bgbench.load_results().query("sequence == 'highway'")
    assert highway["label"].tolist() == ["dpgmm"] and (highway["tp"] + highway["fn"]).item() == 19 * 64
    assert bgbench.load_results(superseded=True)["superseded"].sum() == 2


def test_edited_code_is_recomputed_even_in_a_helper_module(cdnet, plug_in, command):
    command(*CUSTOM)
    assert "3 of 3 units were stored" in command(*CUSTOM) and bgbench.load_results()["tp"].all()
    Path("helper.py").write_text("LEVEL = 9999\n")
    assert "stored already" not in command(*CUSTOM, "dataset.sequences=[highway]")
    assert bgbench.load_results()["tp"].tolist() == [0]


def test_a_class_from_a_notebook_is_never_taken_for_its_earlier_self(cdnet):
    level = 170

    class Red:
        def __init__(self, seed, frame_rate):
            assert (seed, frame_rate) == (4, 30)

        def apply(self, frame):
            return frame[..., 0] > level

    assert bgbench.evaluate(Red, "cdnet", seed=4, output="out")["tp"].all()
    level = 255
    assert (
        not bgbench.evaluate(Red, "cdnet", seed=4, output="out")["tp"].any() and len(bgbench.load_results("out")) == 3
    )


def test_faulty_plug_ins_fail_by_name_and_harm_no_other_unit(cdnet, plug_in, command):
    printed = command(
        *CUSTOM, "-m", "algorithm.fault=writes,raises,shape,soft,crashes,null", "dataset.sequences=[highway]", status=1
    )
    for words in (
        "fault=raises on highway failed: RuntimeError: boom",
        "wrote into its frame",
        "shape (2, 2)",
        "float64",
        "worker process failed",
    ):
        assert words in printed
    assert (
        "–" in printed
        and "Traceback" not in printed
        and 'raise RuntimeError("boom")' in Path("results/failures.log").read_text()
    )
    assert bgbench.load_results()["label"].tolist() == ["Red"] and bgbench.load_results()["f_measure"].item() > 0.9


def test_workers_threads_and_submitit_give_the_same_counts(cdnet, cli):
    cli(*SWEEP, "engine.workers=1", "output=one")
    cli(*SWEEP, "engine.workers=3", "engine.threads=2", "output=three")
    cli(*SWEEP, "engine=slurm", "engine.cluster=local", "engine.width=1", "output=submitit")
    assert (
        counts(bgbench.load_results("one"))
        == counts(bgbench.load_results("three"))
        == counts(bgbench.load_results("submitit"))
    )


def test_dask_survives_a_killed_worker(cdnet, plug_in, spawn, command):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    spawn("-m", "distributed.cli.dask_scheduler", "--port", port, *quiet)
    workers = [
        spawn("-m", "distributed.cli.dask_worker", f"tcp://127.0.0.1:{port}", "--nthreads", 1, "--no-nanny", *quiet)
        for _ in range(2)
    ]
    dask = ["engine=dask", f"engine.address=tcp://127.0.0.1:{port}", "engine.timeout=60", "output=dask"]
    run = spawn("-m", "bgbench", *CUSTOM, "algorithm.delay=0.03", *dask)
    wait_for(lambda: next((worker for worker in workers if Path(f"{worker.pid}.pid").exists()), None)).kill()
    assert run.wait() == 0, run.communicate()[0]
    command(*SWEEP, *dask), command(*SWEEP), command(*CUSTOM)
    assert counts(bgbench.load_results("dask")) == counts(bgbench.load_results())
    Path("helper.py").write_text("LEVEL = 9999\n")
    assert "restart the workers" in command(*CUSTOM, *dask, status=1)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_sweep_leaves_no_process_and_resumes(how, cdnet, plug_in, spawn, command):
    sweep = [*CUSTOM, "algorithm.delay=0.03", "engine.workers=2"]
    run = spawn("-m", "bgbench", *sweep, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_for(lambda: list(Path("results/store").glob("*.npz")))
    children = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(how)
    assert run.wait() in (-signal.SIGKILL, 130) and children
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert 0 < len(bgbench.load_results()) < 3
    assert "stored already" in command(*sweep)
    command(*CUSTOM, "output=calm")
    assert counts(bgbench.load_results()) == counts(bgbench.load_results("calm"))


def test_two_sweeps_can_share_a_folder(cdnet, spawn, cli):
    runs = [spawn("-m", "bgbench", *SWEEP, seeds) for seeds in ("seed=0,1", "seed=1,2")]
    assert [run.wait() for run in runs] == [0, 0]
    cli(*SWEEP, "seed=0,1,2", "output=calm")
    assert counts(pd.read_csv("results/scores.csv")) == counts(bgbench.load_results("calm"))


def test_a_full_disk_and_a_damaged_unit_cost_only_a_rerun(cdnet, cli, monkeypatch):
    room = iter(range(42))

    def fsync(file):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "No space left" in cli(*SWEEP, fails=True)
    assert 0 < len(bgbench.load_results()) < 18 and not list(Path("results").rglob("*.part"))
    next(Store("results").folder.glob("*.npz")).write_bytes(b"junk")
    cli(*SWEEP), cli(*SWEEP, "output=calm")
    assert counts(bgbench.load_results()) == counts(bgbench.load_results("calm"))


def test_fps_leaves_out_decoding(cdnet, monkeypatch):
    now, read = [0.0], footage.read_frame

    def spend(seconds, result):
        now[0] += seconds
        return result

    class Steady:
        def apply(self, frame):
            return spend(0.01, frame[..., 0] > 170)

    monkeypatch.setattr("bgbench.methods.clock.perf_counter", lambda: now[0])
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    monkeypatch.setattr(footage, "read_frame", lambda path: spend(5, read(path)))
    assert bgbench.evaluate(Steady, "cdnet", sequences=["highway"])["fps"].item() == pytest.approx(100)


def test_tuning_labels_its_scores_and_holds_the_video_out(cdnet, cli):
    printed = cli(
        "tune", "dataset=cdnet", "trials=12", "algorithm.threshold=interval(0.01,0.99)", "algorithm.component_cap=2,8"
    )
    assert "dpgmm (tuned on test)" in printed and "dpgmm (leave one video out)" in printed
    means = pd.read_csv("results/tuned.csv").query("column == 'mean'").set_index("method")["score"]
    assert means["dpgmm (tuned on test)"] >= means["dpgmm"]
    best = yaml.safe_load(Path("results/tuned.yaml").read_text())
    stored = bgbench.load_results()
    assert counts(bgbench.evaluate("dpgmm", "cdnet", **best)) == counts(
        stored[stored["label"] == "dpgmm (tuned on test)"]
    )

    def held_out_setting():
        records = bgbench.Results().records.values()
        return next(r.unit.settings for r in records if "leave one" in r.unit.label and r.unit.sequence == "cubicle")

    before = held_out_setting()
    cdnet_video(cdnet / "shadow/cubicle", seed=9)
    for number in range(21, 41):
        save(cdnet / f"shadow/cubicle/groundtruth/gt{number:06d}.png", np.ones((24, 35), bool))
    cli("tune", "dataset=cdnet", "trials=12", "algorithm.threshold=interval(0.01,0.99)", "algorithm.component_cap=2,8")
    assert held_out_setting() == before
