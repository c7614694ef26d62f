"""The report at the size of all of changedetection.net: 53 videos, cut from three real ones, and 12 methods."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import bgbench
from benchmarks.common import BGBENCH, THREE, command_seconds, seconds, three_videos

METHODS = [
    {"use": name, "refiner": refiner}
    for name in ("dpgmm", "stauffer_grimson", "vibe", "sobs")
    for refiner in ("threshold", "median", "connected_components")
]


def write_videos(root: Path) -> None:
    """Every third is enlarged to 720×480."""
    source = three_videos()
    if source is None:
        raise SystemExit("This needs highway, pedestrians and traffic in $BGBENCH_DATA/cdnet.")
    sequences = [source.open(name) for name in THREE]
    for index in range(53):
        sequence = sequences[index % 3]
        size = (720, 480) if index // 3 % 3 == 0 else (320, 240)
        for number, image, _ in sequence.footage.read(sequence.truth.numbers[11 * index :][:80:2]):
            for folder, pixels, suffix in (
                ("input", image, "jpg"),
                ("groundtruth", sequence.truth.read(number), "png"),
            ):
                (root / f"video{index}" / folder).mkdir(parents=True, exist_ok=True)
                smoothing = Image.Resampling.BILINEAR if suffix == "jpg" else Image.Resampling.NEAREST
                Image.fromarray(pixels).resize(size, smoothing).save(
                    root / f"video{index}/{folder}/{number // 2}.{suffix}"
                )


def measure(output: Path) -> None:
    writing, page_file = command_seconds(*BGBENCH, "report", output), output / "report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = seconds(lambda: page.goto(page_file.as_uri()))
        clicking = seconds(
            lambda: (page.locator("td a").nth(40).click(), page.locator(".pictures img").first.wait_for())
        )
    print(
        f"\nThe report of 53 videos × 12 methods: {page_file.stat().st_size / 1e6:.1f} MB, written in {writing:.0f} s. "
        f"It opens in {opening:.2f} s, and a cell opens its video in {clicking:.2f} s."
    )


def main() -> None:
    with TemporaryDirectory() as folder:
        write_videos(Path(folder, "videos"))
        bgbench.evaluate(METHODS, "folder", root=Path(folder, "videos"), output=Path(folder, "results"))
        measure(Path(folder, "results"))
