"""The commands that write pictures and archives: learn-silhouettes, adapt, report and zip."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bgbench.errors import BgbenchError
from bgbench.report.progress import progress_bar
from bgbench.settings.parameters import checked_settings
from bgbench.storage.outputs import OutputFolder


def _results_folder(folder: str | None) -> Path:
    return Path(folder or "results").expanduser().absolute()


def learn_silhouettes_command(options: Namespace, source: str) -> None:
    from bgbench.algorithms.mbgs.learning import Learner
    from bgbench.cli.config import compose_all
    from bgbench.datasets.discovery import open_footage
    from bgbench.frames.depth import Depth
    from bgbench.frames.intake import Intake
    from bgbench.frames.selection import Selection
    from bgbench.report.tree import silhouette_tree
    from bgbench.runs.learn import learn_silhouettes

    composition = compose_all("learn", options)
    settings = composition.only
    learner = Learner(**checked_settings(Learner, settings["learner"], "learner"))
    method, output = settings.method(), OutputFolder(settings["output"])
    footage = open_footage(Path(source).expanduser(), settings["pattern"], settings["order"])
    chosen = None if settings["frames"] is None else Selection.parse(settings["frames"])
    numbers = [number for number in footage.numbers if chosen is None or number in chosen]
    output.claim("silhouettes.npz", "silhouettes.png")
    with progress_bar(Path(source).name) as progress:

        def images() -> Iterator[Any]:
            intake = Intake(Depth.of(footage.samples()))
            for done, (_, image, origin) in enumerate(footage.read(numbers)):
                progress(done / len(numbers))
                yield intake(image, origin)

        rate, _ = footage.settle_rate(settings["frame_rate"])
        library = learn_silhouettes([images()], method, learner, settings["seed"], rate)
    composition.keep()
    library.save(output.path / "silhouettes.npz")
    output.write("silhouettes.png", silhouette_tree(library).png())
    print(f"Learned {len(library.shapes)} silhouettes; their tree is in {output.path / 'silhouettes.png'}")
    print(f"Use them with: algorithm=mbgs {shlex.quote(f'algorithm.silhouettes={output.path}/silhouettes.npz')}")


def adapt_command(options: Namespace) -> None:
    from bgbench.cli.config import compose_all
    from bgbench.datasets.registry import resolve_dataset
    from bgbench.runs.learn import adapted_weights

    composition = compose_all("adapt", options)
    settings = composition.only
    method, output = settings.method(), OutputFolder(settings["output"])
    source = resolve_dataset(*settings.with_entry("dataset"))
    sequences = [source.open(name) for name in source.present()]
    output.claim("weights.npz")
    print(f"Learning from {sum(len(each.truth.numbers) for each in sequences)} labelled frames. This takes minutes.")
    weights = adapted_weights(sequences, method, settings["seed"])
    composition.keep()
    weights.save(output.path / "weights.npz")
    print(f"Use them with: algorithm=dpgmm_net {shlex.quote(f'algorithm.weights={output.path}/weights.npz')}")


def report_command(options: Namespace, folder: str | None) -> None:
    from bgbench.cli.overrides import candidates, key_of, parse_value
    from bgbench.report.html import PaperStyle, write_report

    settings = {}
    for word in options.overrides:
        key, parsed = key_of(word), parse_value(word.partition("=")[2])
        if parsed is None:
            raise BgbenchError(f"Cannot read {word}. Put a name with spaces or signs in quotes.")
        values = candidates(parsed)
        if key == "columns":
            values = [[str(name) for value in values for name in (value if isinstance(value, list) else [value])]]
        if len(values) > 1:
            raise BgbenchError(f"{word} has several values. Give one.")
        settings[key] = values[0]
    metric = settings.pop("metric", None)
    style = PaperStyle(**checked_settings(PaperStyle, settings, "report", also=("metric",)))
    print(f"Wrote {write_report(_results_folder(folder), metric and str(metric), style)}")


def zip_command(options: Namespace, folder: str | None) -> None:
    from bgbench.runs.saved_masks import zip_submission

    if options.overrides:
        raise BgbenchError("bgbench zip takes only a folder, as in: bgbench zip results")
    for path in zip_submission(_results_folder(folder)):
        print(f"Wrote {path}")
