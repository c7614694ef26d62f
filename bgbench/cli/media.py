"""The commands that write pictures and archives: segment, learn-silhouettes, report and zip."""

from argparse import Namespace
from pathlib import Path

from bgbench.errors import BgbenchError
from bgbench.outputs import OutputFolder
from bgbench.parameters import checked
from bgbench.progress import progress_bar


def _results_folder(options: Namespace, folder: str | None) -> Path:
    if options.overrides:
        raise BgbenchError(
            f"bgbench {options.command} takes only a folder, as in: bgbench {options.command} results"
        )
    return Path(folder or "results").expanduser().absolute()


def segment_command(options: Namespace, source: str) -> None:
    from bgbench.algorithms.registry import resolve_method
    from bgbench.cli.config import compose_all
    from bgbench.runs.segment import Extras, segment

    (settings,) = compose_all("segment", options)
    method, output = resolve_method(*settings.group("algorithm")), OutputFolder(settings["output"])
    extras = Extras(*(checked(key, settings[key], bool) for key in ("overlay", "probability", "background")))
    path = Path(source).expanduser()
    with progress_bar(path.name) as progress:
        count = segment(
            path,
            settings["pattern"],
            method,
            settings["seed"],
            settings["frame_rate"],
            extras,
            output,
            progress,
        )
    print(f"Wrote {count} masks to {output.path}")


def report_command(options: Namespace, folder: str | None) -> None:
    from bgbench.report.html import write_report

    print(f"Wrote {write_report(_results_folder(options, folder))}")


def zip_command(options: Namespace, folder: str | None) -> None:
    from bgbench.runs.masks import zip_submission

    for path in zip_submission(_results_folder(options, folder)):
        print(f"Wrote {path}")
