"""`bgbench label`, and the run that follows it."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from builders import Red, f_of, passing, save, write_video
from PIL import Image

import bgbench
from bgbench.annotations.classes import Classes
from bgbench.annotations.drafts import draft_of
from bgbench.annotations.labelme import Labelme
from bgbench.segmenting.choosing import Candidate, choose

VIDEO, TRUTH = passing(lambda i: (2 * (i % 42), 5 + i // 5) if i >= 20 else None)


def drafts(folder="labels"):
    return {int(path.stem[5:]): path for path in sorted(Path(folder).glob("*.json"))}


def save_as_a_person(path, truth):
    """As labelme does it: the other keys stay."""
    rows, columns = np.nonzero(truth)
    corners = [[int(columns.min()), int(rows.min())], [int(columns.max()), int(rows.max())]] if truth.any() else None
    shapes = [{"label": "box", "shape_type": "rectangle", "points": corners}] if corners else []
    path.write_text(json.dumps(json.loads(path.read_text()) | {"shapes": shapes}, indent=2))


def test_from_a_video_to_a_table_to_the_best_rows_events(cli, caplog):
    cli("label", write_video("é clip.mkv", VIDEO, "ffv1", "bgr0"), "output=labels")
    files, run = drafts(), ("run", "dataset=folder", "dataset.root=labels")
    assert len(files) == 12 and max(files) - min(files) > 70
    assert all(np.array_equal(Image.open(path.with_suffix(".png")), VIDEO[n]) for n, path in files.items())
    assert f_of([Labelme(Classes())(path) == 255 for path in files.values()], TRUTH[list(files)]) > 0.85
    assert all("model-labelled" in path.read_text() for path in files.values())
    assert "still model-labelled drafts" in cli(*run, fails=True)

    saved = list(files)[2:]
    for number in saved:
        save_as_a_person(files[number], TRUTH[number])
    scores = bgbench.evaluate(Red, "folder", root="labels")
    assert (scores["f_measure"].item(), scores["frame_count"].item()) == (1, 10) and "2 of the 12" in caplog.text
    assert "has been changed" in cli("label", "é clip.mkv", "output=labels", fails=True)
    assert "holds frames to label" in cli("segment", "é clip.mkv", "output=labels", fails=True)

    printed = cli(*run, "-m", "algorithm=dpgmm_no_post", "algorithm.threshold=0.3,0.999")
    command = shlex.split(printed.rpartition("To use the first row: ")[2])
    assert "algorithm.threshold=0.3" in command and "Found 1 event" in cli(*command[1:])


@pytest.mark.parametrize("form", ["frames", "clips"])
def test_labels_lie_on_their_frames_in_any_footage_and_move_with_it(form, cli):
    for index, frame in enumerate(VIDEO if form == "frames" else ()):
        save(f"here/camera/{index + 1000}.png", frame)
    for index, part in enumerate(np.split(VIDEO, 3) if form == "clips" else ()):
        write_video(f"here/camera/{index}.mkv", part, "ffv1", "bgr0")
    cli("label", "here/camera", "output=here/labels", "count=4")
    for number, path in drafts("here/labels").items():
        save_as_a_person(path, TRUTH[number % 1000])
    shutil.move("here", "there")
    for root in ("there/labels", "there"):
        assert bgbench.evaluate(Red, "folder", root=root)[["f_measure", "frame_count"]].to_numpy().tolist() == [[1, 4]]
    max(Path("there/camera").iterdir()).unlink()
    with pytest.raises(bgbench.BgbenchError, match="may not lie on their frames"):
        bgbench.evaluate(Red, "folder", root="there/labels")


def test_a_draft_is_no_truth_in_another_folder_either():
    for number in (30, 31):
        save(f"own/input/{number}.png", VIDEO[number])
    Path("own/gt").mkdir(), Path("own/gt/30.json").write_bytes(draft_of(TRUTH[30], "30.png") + b"\r\n")
    with pytest.raises(bgbench.BgbenchError, match="model-labelled drafts"):
        bgbench.evaluate(Red, "folder", root="own")


def test_a_draft_follows_its_mask_with_few_points():
    mask = np.hypot(*(np.mgrid[:200, :300] - 70)) < 50
    mask[150:, 250:] = True
    (path := Path("1.json")).write_bytes(draft_of(mask, "1.png"))
    assert f_of(Labelme(Classes())(path) == 255, mask) > 0.98
    assert sum(len(shape["points"]) for shape in json.loads(path.read_text())["shapes"]) < 50


def test_the_choice_covers_a_short_night_and_the_disputed_frames():
    def candidate(number):
        look = np.full((6, 8, 3), 20 if 200 <= number < 210 else 150)
        return Candidate(number, look, 100 * (number % 3 > 0), 500 * (number in (30, 31, 330)), b"")

    chosen = [each.number for each in choose(list(map(candidate, range(400))), 12)]
    assert len(chosen) == 12 and {30, 330} <= set(chosen) and 31 not in chosen
    assert any(200 <= number < 210 for number in chosen) and np.diff([0, *chosen, 400]).max() < 100
