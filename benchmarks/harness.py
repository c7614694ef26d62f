"""Whole processes against the plain script, on highway, pedestrians and traffic."""

import resource
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bgbench
from benchmarks.common import BGBENCH, THREE, command_seconds, print_table, seconds, three_videos
from bgbench.datasets.registry import Source
from bgbench.results.store import Store

PLAIN = [sys.executable, str(Path(__file__).with_name("plain_script.py"))]
MASKS, UNITS = 30_000, 10_000


def _child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _many_masks(source: Source, masks: Path, folder: Path, videos: int) -> list[Path]:
    """Links highway's scored frames, truth and masks, over and over, into videos of their own."""
    highway = source.open("highway")
    scored, home = highway.truth.numbers, highway.footage.images.folder.parent
    made = [folder / "data" / "linked" / f"video{index}" for index in range(videos)]
    for video in made:
        places = {
            "in{:06d}.jpg": (home / "input", video / "input"),
            "gt{:06d}.png": (home / "groundtruth", video / "groundtruth"),
        }
        places["bin{:06d}.png"] = masks, folder / "masks" / video.name
        for name, (original, linked) in places.items():
            linked.mkdir(parents=True)
            for index in range(MASKS // videos):
                (linked / name.format(index + 1)).symlink_to(original / name.format(scored[index % len(scored)]))
        (video / "temporalROI.txt").write_text(f"1 {MASKS // videos}")
    return made


def _rows(source: Source, scratch: Path) -> Iterator[tuple[str, str]]:
    videos = [source.open(name).footage.images.folder.parent for name in THREE]
    run = [*BGBENCH, "run", "dataset=cdnet", f"dataset.sequences=[{','.join(THREE)}]"]
    command_seconds(*run, "dataset.sequences=[highway]", "save_masks=true", f"output={scratch}/saved")  # also compiles

    pairs = [(command_seconds(*PLAIN, *videos), command_seconds(*run, f"output={scratch}/run{i}")) for i in range(3)]
    plain = median(theirs for theirs, _ in pairs)
    yield (
        "`bgbench run`, over the plain script",
        f"{median(a / b for a, b in pairs):.2f}× ({median(b for _, b in pairs):.1f} s)",
    )

    sweep = [*run, "-m", "algorithm.sd_mult=range(0,1.6,0.1)", f"output={scratch}/sweep"]
    before = _child_seconds()
    wall = command_seconds(*sweep)
    used, scores = _child_seconds() - before, bgbench.load_results(scratch / "sweep")
    lengths = {name: len(source.open(name).footage.numbers) for name in THREE}
    inside = (scores["sequence"].map(lengths) / scores["fps"]).sum()
    yield "A 16-point sweep, over 16 plain scripts", f"{16 * plain / wall:.2f}× ({wall:.0f} s)"
    yield ("Its cores in use, and the share of their time in the algorithm", f"{used / wall:.2f}, {inside / used:.0%}")
    yield "The finished sweep again", f"{command_seconds(*sweep):.1f} s"

    masks = next((scratch / "saved").glob("masks/*/results/*/highway"))
    for count in (30, 1):
        folder = scratch / f"many{count}"
        linked = _many_masks(source, masks, folder, count)
        theirs = command_seconds(*PLAIN, *linked, "--masks", folder / "masks")
        ours = command_seconds(
            *BGBENCH, "score", folder / "masks", f"dataset.root={folder}/data", f"output={folder}/out"
        )
        yield (
            f"`bgbench score` on {MASKS:,} masks in {count} video(s), over the plain script",
            f"{theirs / ours:.2f}× ({ours:.1f} s)",
        )

    store, large = Store(scratch / "run0"), Store(scratch / "large")
    record = store.records()[0]
    arrays = {name: array[:1] for name, array in store.arrays(record.key).items()}  # ranking reads no arrays
    large.folder.mkdir(parents=True)
    for index in range(UNITS):
        unit = replace(record.unit, sequence=f"video{index % 50}", label=f"method{index // 50}")
        large.save(unit, record.facts, arrays, unit.key)
    took = seconds(lambda: [table.cells() for table in bgbench.Results(scratch / "large").tables()])
    yield f"Loading and ranking {UNITS:,} units", f"{took:.1f} s"


def _start_up() -> Iterator[tuple[str, str]]:
    for words in (["list"], ["--help"]):
        yield f"`bgbench {words[0]}`", f"{median(command_seconds(*BGBENCH, *words) for _ in range(5)):.2f} s"
    first = "import bgbench, numpy; bgbench.create('dpgmm').apply(numpy.zeros((240, 320, 3), 'uint8'))"
    yield (
        "From starting Python to the first mask",
        f"{median(command_seconds(sys.executable, '-c', first) for _ in range(3)):.2f} s",
    )


def main() -> None:
    source = three_videos()
    if source is None:
        print(f"\nThe comparison with the plain script needs CDnet's {', '.join(THREE)}: see 'bgbench data fetch'.")
    with TemporaryDirectory() as scratch:
        rows = (row for part in (_rows(source, Path(scratch)) if source else (), _start_up()) for row in part)
        print_table("The harness", ["what", "measured"], rows)
