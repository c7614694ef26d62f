"""The commands for a user's own camera: label and segment."""

import shlex
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from bgbench.algorithms.registry import resolve_method
from bgbench.cli.config import compose_all
from bgbench.cli.settings import Settings
from bgbench.datasets.discovery import open_footage
from bgbench.datasets.footage_note import FootageNote
from bgbench.frames.address import is_stream
from bgbench.frames.selection import Selection, format_ranges
from bgbench.frames.streams import Stream
from bgbench.report.progress import progress_bar
from bgbench.segmenting.events import EventRules
from bgbench.segmenting.outputs import Region, Wanted
from bgbench.segmenting.segment import Order, Segmented, segment
from bgbench.segmenting.sources import Feed, Recording
from bgbench.settings.parameters import FrameRate, Within, checked, checked_settings
from bgbench.settings.words import counted
from bgbench.storage.outputs import OutputFolder

_Count = Annotated[int, Within(1, 1000)]


def label_command(options: Namespace, source: str) -> None:
    from bgbench.segmenting.label import write_drafts

    composition = compose_all("label", options)
    settings = composition.only
    count, rate = (
        checked("count", settings["count"], _Count),
        checked("frame_rate", settings["frame_rate"], FrameRate | None),
    )
    path, output = Path(source).expanduser(), OutputFolder(settings["output"])
    footage = open_footage(path, settings["pattern"], settings["order"])
    note = FootageNote.of(output.path, path, len(footage.numbers), settings["pattern"], settings["order"], rate)
    with progress_bar(path.name) as progress:
        numbers = write_drafts(footage, note, count, settings["seed"], output, progress)
    composition.keep()
    folder = shlex.quote(settings["output"])
    print(
        f"Read {footage.describe()}\nWrote {len(numbers)} frames with model-labelled drafts to {output.path}\n"
        f"Correct each, tick 'checked' and save it: labelme {folder}\n"
        f"Then rank the methods: bgbench run dataset=folder dataset.root={folder}"
    )


def _from_settings(kind: Any, settings: Settings) -> Any:
    values = {field.name: settings[field.name] for field in fields(kind) if field.name in settings.values}
    return kind(**checked_settings(kind, values, "segment"))


def _order(settings: Settings) -> Order:
    name, values, entry, own_parts = settings.algorithm()
    if checked("two_pass", settings["two_pass"], bool):
        values = values | {"two_pass": True}
    return Order(
        resolve_method(name, values, entry, own_parts),
        settings["seed"],
        _from_settings(Wanted, settings),
        _from_settings(EventRules, settings),
        None if settings["roi"] is None else Region.read(Path(settings["roi"]).expanduser()),
        OutputFolder(settings["output"]),
    )


def segment_command(options: Namespace, address: str) -> None:
    composition = compose_all("segment", options)
    settings = composition.only
    order, rate = _order(settings), checked("frame_rate", settings["frame_rate"], FrameRate | None)
    chosen = None if settings["frames"] is None else Selection.parse(settings["frames"])
    with ExitStack() as stack:
        source: Feed | Recording
        if is_stream(address) and not Path(address[:200]).is_file():
            stream = stack.enter_context(closing(Stream(address, checked("live", settings["live"], bool | None))))
            source = Feed(stream, chosen, rate)
            print(f"Reading {source.name}. Ctrl-C stops it.", flush=True)
            done = segment(source, order, lambda _: None)
        else:
            footage = open_footage(Path(address).expanduser(), settings["pattern"], settings["order"])
            source = Recording(footage, chosen, rate)
            done = segment(source, order, stack.enter_context(progress_bar(source.name)))
    composition.keep()
    _summarise(source, order, done)


def _summarise(source: Feed | Recording, order: Order, done: Segmented) -> None:
    print(f"Read {source.describe()}\nFrame rate: {source.frame_rate:g}, {source.rate_reason}")
    if source.depth:
        print(f"Depth: {source.depth}")
    if source.damage:
        places = format_ranges(sorted({damage.after for damage in source.damage}))
        print(
            f"The video is damaged near frame {places[:200]} ({source.damage[0].reason}). Frames there may be garbled, "
            "and any that are lost have no mask and no number."
        )
    if done.events is not None:
        print(f"Found {counted(done.events, 'event')}: {order.output.path / 'events.csv'}")
    made = counted(done.frames, "mask") if order.wanted.masks else f"what was found in {counted(done.frames, 'frame')}"
    print(f"Wrote {made} to {order.output.path}")
