"""What a user of Hydra types on the first day."""

import sys
from datetime import date
from pathlib import Path

import pytest
import yaml
from builders import cdnet_video, counts

import bgbench

ONE = "run", "dataset=cdnet", "dataset.sequences=[highway]"
MINE = """
from dataclasses import dataclass
import numpy as np
from bgbench.algorithms.parts import Refiner

class Above:
    def __init__(self, level):
        self.level = level

class Red:
    def __init__(self, test=None, level=170):
        self.level = test.level if test else level

    def apply(self, frame):
        return frame[..., 0] > self.level

@dataclass
class Fill(Refiner):
    value: bool

    def refine(self, frame, evidence, learn):
        return np.full(frame.shape[:2], self.value)
"""


@pytest.fixture
def mine(cdnet, monkeypatch):
    Path("in_hydra.py").write_text(MINE)
    monkeypatch.delitem(sys.modules, "in_hydra", raising=False)

    def write(name, text):
        Path(f"mine/{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        Path(f"mine/{name}.yaml").write_text(text)
        return "--config-dir", "mine"

    return write


def labels(output="results"):
    return sorted(set(bgbench.load_results(output)["label"]))


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        (["hydra.run.dir=é (1), a=b"], "é (1), a=b"),
        (["-m", "seed=0,1", "hydra.sweep.dir=swept", "hydra.run.dir=unused"], "swept"),
        (["output=runs/${now:%Y-%m-%d}"], "runs/{today}"),
        (["hydra.run.dir=runs/${hydra.job.name}-${seed}", "seed=3"], "runs/bgbench-3"),
        (["+tag=x", "output=${tag}/${hydra:runtime.choices.dataset}"], "x/cdnet"),
        (["hydra.run.dir=d", "output=${hydra:runtime.output_dir}"], "d"),
        (["hydra.mode=MULTIRUN", "seed=0,1", "hydra.sweep.dir=swept"], "swept"),
    ],
)
def test_hydras_folder_is_the_output_folder(words, folder, cdnet, cli):
    cli(*ONE, *words)
    assert Path(folder.format(today=date.today()), "scores.csv").exists() and len(list(Path().iterdir())) == 2


def test_an_experiment_sets_the_folder_the_sweep_and_the_groups(mine, cli):
    text = """# @package _global_
defaults:
  - override /algorithm: vibe
algorithm: {radius: 12}
hydra:
  sweep: {dir: swept}
  sweeper: {params: {algorithm.matches: "1,3"}}
"""
    cli(*ONE, "-m", *mine("experiment/wide", text), "+experiment=wide")
    assert labels("swept") == ["vibe matches=1 radius=12", "vibe matches=3 radius=12"]
    cli(*ONE, "-m", "--config-dir", "mine", "experiment=wide", "algorithm.matches=2", "output=typed")
    assert labels("typed") == ["vibe radius=12"]


@pytest.mark.parametrize(
    "text",
    [
        "defaults:\n  - run\n  - override dataset: cdnet\n  - override algorithm: vibe\n  - _self_\nseed: 2",
        "defaults:\n  - dataset: cdnet\n  - algorithm: vibe\n  - _self_\nseed: 2",
    ],
)
@pytest.mark.parametrize("flag", ["--config-dir", "--config-path"])
def test_a_primary_config_of_ones_own(text, flag, mine, cli):
    mine("paper", text)
    cli("run", flag, "mine", "--config-name", "paper", "dataset.sequences=[office]", "engine.workers=1", "engine=local")
    assert bgbench.load_results()[["label", "sequence", "seed"]].to_numpy().tolist() == [["vibe", "office", 2]]


def test_cfg_and_info(cli):
    words = "run", "algorithm=vibe", "algorithm.radius=${seed}", "seed=7"
    assert yaml.safe_load(cli(*words, "--cfg", "job"))["algorithm"]["radius"] == "${seed}"
    assert yaml.safe_load(cli(*words, "--cfg", "job", "--resolve", "--package", "algorithm"))["radius"] == 7
    shown = yaml.safe_load(cli(*words, "--cfg", "hydra", "--resolve", "hydra/launcher=joblib"))
    assert (
        list(shown) == ["hydra"]
        and shown["hydra"]["run"]["dir"] == "results"
        and "n_jobs" in shown["hydra"]["launcher"]
    )
    assert {"hydra", "algorithm"} <= yaml.safe_load(cli(*words, "--cfg", "all")).keys()
    assert not Path("results").exists()


@pytest.mark.parametrize(("topic", "words"), [("defaults-tree", "algorithm: vibe"), ("all", "Config search path")])
def test_info(topic, words, spawn):
    process = spawn("-m", "bgbench", "run", "algorithm=vibe", "--info", topic)
    assert words in process.communicate()[0] and process.returncode == 0


def test_a_nested_target_is_made_swept_and_known_by_its_code(mine, cli):
    own = mine("algorithm/ours", "_target_: in_hydra.Red\ntest: {_target_: in_hydra.Above, level: 170}")
    cli(*ONE, "-m", *own, "algorithm=ours", "algorithm.test.level=170,255")
    scores = bgbench.load_results().set_index("label")
    assert (scores["tp"] > 0).to_dict() == {"ours": True, "ours test.level=255": False}


def test_models_and_refiners_are_groups(mine, cli):
    mine("model/tight", "defaults: [vibe, _self_]\nradius: 5"), mine("model/red", "_target_: in_hydra.Red\nlevel: 170")
    own = mine("refiner/fill", "_target_: in_hydra.Fill\nvalue: true")
    cli(*ONE, "-m", *own, "algorithm=vibe", "model=tight,red", "refiner=fill", "refiner.value=false")
    cli(*ONE, *own, "algorithm=vibe", "algorithm.model=tight"), cli(*ONE, "algorithm=vibe", "algorithm.radius=5")
    scores = bgbench.load_results().set_index("label")
    assert counts(scores.loc[["vibe model=tight"]].reset_index()) == counts(scores.loc[["vibe radius=5"]].reset_index())
    assert scores.filter(like="refiner=fill value=false", axis=0)["tp"].tolist() == [0, 0]


def test_a_class_and_its_refiner_may_each_have_a_threshold(cdnet):
    class Own:
        def __init__(self, threshold):
            assert threshold == 170

        def apply(self, frame):
            return frame[..., 0] / 255

    rows = [{"use": Own, "refiner.threshold": value} for value in (0.3, 0.9)]
    scores = bgbench.evaluate(rows, "cdnet", sequences=["highway"], threshold=170, refiner="threshold")
    assert scores["label"][0] == "Own refiner=threshold refiner.threshold=0.3 threshold=170"
    assert scores["fp"][0] < 100 < scores["fp"][1]


def test_a_repeat_takes_overrides(cdnet, cli):
    cli(*ONE, "-m", "algorithm=vibe", "seed=0,1", "split=frames", "split.train=2")
    saved = "run", "--config-dir", "results/.hydra", "--config-name", "config"
    cli(*saved, "algorithm.radius=5", "output=wider"), cli(*saved, "algorithm=kde", "output=other")
    assert bgbench.load_results("wider")[["label", "frame_count"]].to_numpy().tolist() == [["vibe radius=5", 18]] * 2
    assert labels("other") == ["kde"]


def test_another_programs_hydra_folder_is_left_alone(cdnet, cli):
    Path("results/.hydra").mkdir(parents=True), Path("results/.hydra/config.yaml").write_text("theirs")
    cli(*ONE)
    assert Path("results/.hydra/config.yaml").read_text() == "theirs" and Path("results/.hydra-bgbench").is_dir()


def test_a_class_is_swept_beside_a_built_in_method(mine, cli):
    cli(*ONE, "-m", "algorithm=custom,vibe", "algorithm._target_=in_hydra.Red")
    assert labels() == ["Red", "vibe"]
    assert "goes with algorithm=custom" in cli(*ONE, "algorithm._target_=in_hydra.Red", fails=True)


def test_a_dataset_of_ones_own_has_a_plain_caption(mine, cli):
    cdnet_video(Path("site/a"))
    own = mine("dataset/site", "defaults: [folder, _self_]\nroot: site\nsparse: true")
    assert "site: F-measure" in cli("run", *own, "dataset=site")
    assert "site labels=cdnet: F" in cli("run", *own, "dataset=site", "dataset.labels=cdnet")


def test_evaluate_says_where_a_datasets_setting_belongs():
    with pytest.raises(bgbench.BgbenchError, match=r"dataset=\{'use': 'folder', 'first_frame': 0\}"):
        bgbench.evaluate("dpgmm", "folder", first_frame=0)


@pytest.mark.parametrize(
    "words",
    [["algorithm=vibe", "algorithm.radius=7"], ["-m", "algorithm=ours,kde", "seed=0,1"], ["experiment=threshold"]],
)
def test_a_run_is_repeated_from_its_folder(words, mine, cli):
    own = mine("algorithm/ours", "defaults: [vibe, _self_]\nradius: 20")
    cli(*ONE, *own, *words, "output=first")
    cli("run", "-m", *own, *yaml.safe_load(Path("first/.hydra/overrides.yaml").read_text()), "output=second")
    cli("run", "--config-dir", "first/.hydra", "--config-name", "config", "output=third")
    first, second, third = (bgbench.load_results(name) for name in ("first", "second", "third"))
    assert first["key"].tolist() == second["key"].tolist() == third["key"].tolist() and counts(first) == counts(third)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("hydra.job.chdir=true", "support hydra.job.chdir"),
        ("hydra.sweep.subdir=x", "support hydra.sweep.subdir"),
        ("hydra.verbose=true", "support hydra.verbose"),
        ("hydra/job_logging=stdout", "support hydra/job_logging"),
        ("hydra/launcher=absent", "joblib"),
        ("hydra.run.dri=x", "hydra.run.dri"),
        ("hydra.run.dir=a output=b", "two folders"),
        ("output=${sede}", "sede"),
        ("split.folds=3", "needs split="),
        ("model.radius=3", "algorithm.radius"),
        ("hydra/launcher=joblib engine=slurm", "Give one"),
        ("--shell-completion", "Unknown option"),
    ],
)
def test_what_differs_is_refused_by_name(word, message, cdnet, cli):
    assert message in cli(*ONE, *word.split(), fails=True) and len(list(Path().iterdir())) == 1


@pytest.mark.parametrize(
    "launcher", [["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]]
)
def test_launchers_share_the_store_and_end_in_one_table(launcher, mine, cli, spawn):
    sweep = *ONE, "-m", "algorithm=custom,dpgmm,dpgmm_no_post", "algorithm._target_=in_hydra.Red"
    cli(*sweep)
    process = spawn("-m", "bgbench", *sweep, *launcher, "hydra.sweep.dir=é (1)")
    printed = process.communicate()[0]
    assert process.returncode == 0 and "dpgmm_no_post" in printed, printed
    assert counts(bgbench.load_results("é (1)")) == counts(bgbench.load_results()) and Path("é (1)/launcher").is_dir()
