import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from builders import counts, save
from PIL import Image

import bgbench
from bgbench.reproduce.figure8 import lags, mixture_counts
from bgbench.testing import moving_square

VIDEO, TRUTH = moving_square(40, (48, 64))


def test_run_writes_the_promised_columns(cdnet, cli):
    printed = cli("run", "dataset=cdnet", "algorithm=dpgmm", "dataset.sequences=[highway]", "algorithm.sd_mult=1")
    (row,) = pd.read_csv("results/scores.csv").to_dict("records")
    expected = {"dataset": "cdnet", "category": "baseline", "sequence": "highway", "algorithm": "dpgmm", "seed": 0}
    expected |= {"label": "dpgmm sd_mult=1", "sd_mult": 1, "frames": "21-40", "source": "run"}
    assert {key: row[key] for key in expected} == expected and "1 of 31 videos" in printed
    assert row["tp"] + row["fn"] == 20 * 64 and row["fp"] + row["tn"] == 20 * (22 * 35 - 64)
    assert (
        row["f_measure"] > 0.7
        and row["similarity"] > 0.5
        and row["fps"] > 0
        and Path(f"results/store/{row['key']}.npz").exists()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run dataset=star", "bgbench data fetch star"),
        ("run dataset=cdent", "Did you mean cdnet"),
        ("run algorithm=vibes", "Did you mean vibe"),
        ("run algorithm.sd_mul=1", "Did you mean sd_mult"),
        ("run dataset=cdnet dataset.sequence=[highway]", "Did you mean sequences"),
        ("run dataset=cdnet dataset.sequences=[hiway]", "Did you mean highway"),
        ("run dataset=cdnet dataset.year=2013", "2012, 2014"),
        ("run dataset=cdnet frames=1-5", "21-40"),
        ("run outptu=x", "Did you mean output"),
        ("run seed=0,1", "Add -m"),
        ("run seed=abc", "whole number"),
        ("run metric=f1", "f_measure"),
        ("run engine.workers=0", "from 1"),
        ("run engine=dask", "engine.address"),
        ("run -m algorithm.threshold=0.5,2", "from 0.001 to 0.999"),
        ("run -m seed=range(0,99999999)", "100,000"),
        ("run algorithm=custom", "_target_"),
        ("run algorithm=custom algorithm._target_=nowhere.Thing", "Cannot import nowhere.Thing"),
        ("run --output x", "key=value"),
        ("run cdnet", "key=value"),
        ("run dataset=cdnet output=data/cdnet/out", "is inside"),
        ("reproduce table9", "table2"),
        ("segment nothing.mp4 output=x", "does not exist"),
        ("segment data", "output="),
        ("score nowhere", "not a folder"),
        ("report nowhere", "no results"),
        ("tune algorithm.sd_mult=interval(-1,1)", "sd_mult must be"),
    ],
)
def test_a_mistake_gives_one_message_before_any_work(words, message, cdnet, cli):
    assert message in cli(*words.split(), fails=True)
    assert not Path("results").exists()


def test_no_traceback_and_no_heavy_imports(spawn):
    process = spawn("-m", "bgbench", "run", "dataset=cdnet")
    assert len(process.communicate()[0].splitlines()) == 1 and process.returncode == 1
    script = "import sys; from bgbench.cli.main import main; main(['list'])"
    script += "; assert not {'numba', 'pandas', 'hydra'} & {*sys.modules}"
    process = spawn("-c", script)
    assert "opencv_gsoc" in process.communicate()[0] and process.returncode == 0


def test_list_says_how_to_get_an_extra(cli, monkeypatch):
    assert "confidence_cap: 128" in cli("list", "dpgmm")
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert "pip install '.[opencv]'" in cli("list") and "opencv" in cli("run", "algorithm=opencv_mog2", fails=True)


@pytest.mark.parametrize("name", ["é 视频 (1), a=b", "it's [x] ${y}", "2024"])
def test_awkward_paths(name, cdnet, cli, monkeypatch):
    root = Path(name) / "cdnet"
    shutil.copytree(cdnet, root)
    cli("run", "-m", "dataset=cdnet", f"dataset.root={root}", f"output={name}/a", "seed=0,1", "save_masks=true")
    monkeypatch.setenv("BGBENCH_DATA", name)
    cli("score", min(Path(name, "a/masks").iterdir()), f"output={name}/a", f"name={name}")
    assert bgbench.load_results(f"{name}/a")["label"].value_counts().to_dict() == {"dpgmm": 6, name: 3}


def test_hydra_syntax(cdnet, cli):
    one = ["dataset=cdnet", "dataset.sequences=highway"]
    cli("run", "-m", *one, "algorithm=glob(dpgmm_*,exclude=[*plus,*net])", "algorithm.threshold=range(0.2,0.5,0.2)")
    assert bgbench.load_results()["threshold"].tolist() == [0.2, 0.4, 0.2, 0.4]
    Path("mine/algorithm").mkdir(parents=True)
    Path("mine/algorithm/tight.yaml").write_text("defaults: [dpgmm, _self_]\nconfidence_cap: 500\n")
    shown = yaml.safe_load(cli("run", "--config-dir", "mine", "algorithm=tight", "--cfg", "job"))["algorithm"]
    assert (shown["confidence_cap"], shown["sd_mult"]) == (500, 0.6)
    cli("run", *one, "experiment=table1", "output=table1")
    assert len(bgbench.load_results("table1")) == 19


def test_files_of_others_are_never_overwritten(cdnet, cli):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine"), Path("out/scores.csv").write_text("mine")
    assert "scores.csv was not written by bgbench" in cli("run", "dataset=cdnet", "output=out", fails=True)
    Path("out/scores.csv").rename("out/old.csv")
    before = sorted(cdnet.rglob("*"))
    cli("run", "dataset=cdnet", "output=out"), cli("run", "dataset=cdnet", "output=out", "seed=1")
    assert (
        Path("out/notes.txt").read_text() == Path("out/old.csv").read_text() == "mine"
        and sorted(cdnet.rglob("*")) == before
    )


def test_saved_masks_score_the_same_and_zip(cdnet, cli):
    cli("run", "dataset=cdnet")
    cli("run", "dataset=cdnet", "save_masks=true")  # stored already, but without masks
    printed = cli("score", "results/masks", "name=again")
    scores = bgbench.load_results()
    assert counts(scores[scores["source"] == "masks"]) == counts(scores[scores["source"] == "run"])
    assert "again" in printed and "dpgmm" in printed
    names = zipfile.ZipFile(cli("zip").split(maxsplit=1)[1].strip()).namelist()
    assert len(names) == 120 and names[0] == "results/baseline/highway/bin000001.png"


def test_scoring_part_of_a_video_must_be_asked_for_and_ranks_apart(cdnet, cli):
    for number in range(31, 41):
        truth = np.asarray(Image.open(cdnet / f"baseline/highway/groundtruth/gt{number:06d}.png"))
        (
            save(Path(f"masks/a_{number}.png"), (truth == 255).astype(np.uint8)),
            save(Path(f"masks/b_{number}.png"), truth * 0),
        )
    one = ["dataset=cdnet", "dataset.sequences=[highway]"]
    assert "dataset.sequences" in cli("score", "masks", "dataset=cdnet", fails=True)
    assert "pattern such as 'b_*.png'" in cli("score", "masks", *one, fails=True)
    assert "frames=31-40" in cli("score", "masks", *one, "pattern=a_*", fails=True)
    cli("run", *one, "algorithm=vibe"), cli("run", *one, "frames=31-")
    cli("score", "masks", *one, "pattern=b_%d.png", "frames=31-40", "name=blind")
    printed = cli("score", "masks", *one, "pattern=a_*", "frames=31-40", "name=perfect")
    assert "dpgmm" in printed and "vibe" not in printed
    assert bgbench.load_results().set_index("label")["f_measure"][["blind", "perfect"]].tolist() == [0, 1]


@pytest.mark.parametrize(("first", "level", "message"), [(0, 255, "numbered 0-39"), (1, 100, "above 100")])
def test_ambiguous_masks_are_refused(first, level, message, cdnet, cli):
    for number in range(first, first + 40):
        save(Path(f"masks/{number}.png"), np.full((24, 35), level, np.uint8))
    assert message in cli("score", "masks", "dataset.sequences=[highway]", fails=True)


def test_figure8_learns_modes_fast_and_forgets_them_slowly():
    found = lags(mixture_counts(seed=0))
    assert all(lag < 4 if after > before else 8 < lag < 40 for (before, after), lag in found.items())
