"""`bgbench data`: what is on disk, whether it is whole, and how to get the rest."""

from argparse import Namespace
from pathlib import Path
from tempfile import mkdtemp

from bgbench.cli.config import compose_all
from bgbench.cli.listing import print_rows
from bgbench.datasets.check import examine
from bgbench.datasets.registry import Source, resolve_dataset
from bgbench.errors import BgbenchError, unknown
from bgbench.frames.images import encode
from bgbench.report.contact_sheet import contact_sheet
from bgbench.report.progress import progress_bar
from bgbench.settings import catalog
from bgbench.settings.words import counted
from bgbench.storage.outputs import OutputFolder, safe_name

_ACTIONS = ("list", "check", "fetch", "export")


def _summary(source: Source) -> str:
    present = source.adapter.categories()
    if source.root is None:
        return f"{len(present)} videos, made on demand"
    listed = sum(map(len, source.protocol.videos.values()))
    count = f"{len(present)} of {listed} videos" if listed else counted(len(present), "video")
    return f"{count} in {source.root}"


def _save_picture(sheet: bytes, name: str, source: Source, output: str | None) -> Path:
    folder = OutputFolder(output or "results")
    if output is None and source.root and folder.path.resolve().is_relative_to(source.root.resolve()):
        folder = OutputFolder(mkdtemp(prefix="bgbench-"))
    if source.root:
        folder.refuse_inside(source.root)
    return folder.write(f"check-{safe_name(f'{source.name}-{name}')}.png", sheet)


def _check(sources: list[Source], output: str | None) -> None:
    faults = 0
    for source in sources:
        for name in source.present():
            findings = examine(source, name)
            lines = [*findings.problems, *(f"{what}: {how}" for what, how in findings.readings.items())]
            if findings.examples:
                picture = _save_picture(encode(contact_sheet(findings.examples)), name, source, output)
                lines.append(f"truth over frames: {picture}")
            print(
                f"{source.name}/{name}: {'has problems' if findings.problems else 'ok'}", *lines, sep="\n  ", flush=True
            )
            faults += bool(findings.problems)
    if faults:
        raise BgbenchError(f"{faults} sequence{' has' if faults == 1 else 's have'} problems.")


def data_command(options: Namespace, action: str, dataset: str | None) -> None:
    if action not in _ACTIONS:
        raise unknown("action", action, _ACTIONS)
    dataset = dataset or ("synthetic" if action == "export" else None)
    settings = compose_all("data", options, [f"dataset={dataset}", *options.overrides] if dataset else None).only
    named = resolve_dataset(*settings.with_entry("dataset")) if "dataset" in settings.choices else None
    sources = [named] if named else [resolve_dataset(name) for name in catalog.entries("dataset")]
    if action == "list":
        print_rows("Datasets", [(source.name, _summary(source)) for source in sources])
    elif action == "check":
        on_disk = [source for source in sources if source is named or (source.root and source.adapter.categories())]
        if not on_disk:
            raise BgbenchError("No dataset is on disk. 'bgbench data list' shows where they are sought.")
        _check(on_disk, settings["output"])
    elif named is None:
        raise BgbenchError("Name a dataset, as in: bgbench data fetch cdnet")
    elif action == "fetch":
        from bgbench.datasets.fetch import fetch

        print(fetch(named, settings["dataset"].get("download")))
    else:
        from bgbench.datasets.synthetic.challenges import Synthetic
        from bgbench.datasets.synthetic.export import export_as_sabs

        if not isinstance(named.adapter, Synthetic) or not settings["output"]:
            raise BgbenchError("Only the synthetic dataset can be exported: bgbench data export synthetic output=DIR")
        with progress_bar("Rendering") as progress:
            base = export_as_sabs(named.adapter, OutputFolder(settings["output"]), progress)
        print(f"Wrote {base}. It is synthetic footage in SABS's layout, not SABS.")
