"""Turns a dataset's name and settings into an adapter."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, runtime_checkable
from typing import Protocol as Interface

from bgbench.datasets.sequence import Dataset, Sequence
from bgbench.errors import BgbenchError, unknown
from bgbench.frames.selection import format_ranges
from bgbench.protocol import Protocol
from bgbench.settings import catalog
from bgbench.settings.describing import Describer
from bgbench.settings.parameters import changes, checked_settings, construct, merged, parameters_of, spelt_out
from bgbench.storage.digests import digest

_NOT_SETTINGS = ("_target_", "name", "description", "obtain", "download", "protocol", "root", "sequences")


@runtime_checkable
class Benchmark(Interface):
    """An adapter for a fixed set of videos, so that a table can say when some are missing."""

    def expected(self) -> dict[str, list[str]]:
        """All of them, by category."""


@dataclass(frozen=True)
class Source:
    """A dataset as the user asked for it."""

    name: str
    variant: str  # the settings that differ from the defaults
    root: Path | None
    adapter: Dataset
    protocol: Protocol
    wanted: tuple[str, ...] | None
    obtain: str
    settings_digest: str  # of all that can change a video, whether it is a default or not
    entry: str  # the name that it was asked for by, which `name` may replace
    changed: dict[str, Any]  # the settings that differ from that entry's, but for `sequences`

    @property
    def is_named_by_folders(self) -> bool:
        """Whether a sequence's name is only its folder's, and decides nothing about it."""
        return getattr(self.adapter, "is_named_by_folders", False)

    def present(self) -> dict[str, str]:
        """The wanted sequences, with their categories. Raises if any is absent."""
        found = self.adapter.categories()
        if not found:
            raise BgbenchError(
                f"No {self.name} sequences in {self.root}. {self.obtain} "
                "If you have them elsewhere, set dataset.root=DIR or BGBENCH_DATA."
            )
        by_case = {name.casefold(): name for name in found}
        names = [name if name in found else by_case.get(name.casefold(), name) for name in self.wanted or found]
        for name in names:
            if name not in found:
                raise unknown(f"{self.name} sequence", name, found)
        return {name: found[name] for name in names}

    def open(self, name: str) -> Sequence:
        """Raises unless it has truth, and a frame for all of that."""
        try:
            sequence = self.adapter.open(name)
        except OSError as error:
            raise BgbenchError(f"Cannot open {name}: {error}") from error
        shown = sequence.footage.numbers
        if not sequence.truth.numbers:
            raise BgbenchError(f"{name} has no truth among the frames to be scored.")
        if unseen := sorted(set(sequence.truth.numbers) - set(shown)):
            raise BgbenchError(
                f"{sequence.truth.origin(unseen[0])} is the truth of frame {unseen[0]}, but {name} has frames "
                f"{format_ranges(shown)[:80] or '(none)'}. Restore the missing frames, or correct the numbering."
            )
        return sequence


def data_folder() -> Path:
    return Path(os.environ.get("BGBENCH_DATA") or "datasets").expanduser().absolute()


def resolve_dataset(
    name: str, overrides: Mapping[str, Any] | None = None, entry: Mapping[str, Any] | None = None
) -> Source:
    """Check a dataset's settings, and make its adapter.

    Args:
        name: A registered name, or any name if `entry` or `overrides` give a `_target_`.
        overrides: Its settings. Tables show those that differ from the entry's.
        entry: Its YAML, if that is the user's own.
    """
    overrides = dict(overrides or {})
    is_new = "_target_" in overrides and name not in catalog.entries("dataset")
    defaults = entry or ({} if is_new else catalog.entry("dataset", name))
    config = merged(defaults, overrides)
    adapter_class = catalog.load_target(config["_target_"])
    given = {key: value for key, value in config.items() if key not in _NOT_SETTINGS}
    root = None
    if "root" in parameters_of(adapter_class):
        place = Path(config.get("root") or data_folder() / name).expanduser()
        root = given["root"] = Path(os.path.normpath(place.absolute()))  # not resolved: a link keeps its name
    elif config.get("root"):
        raise BgbenchError(f"The {name} dataset reads no files, so it takes no root.")
    settings = checked_settings(adapter_class, given, f"{name} dataset", also=("sequences",))
    wanted = config.get("sequences")
    if wanted is not None and (isinstance(wanted, str) or not isinstance(wanted, Iterable)):
        wanted = [wanted]
    if wanted is not None and not (wanted := tuple(map(str, wanted))):
        raise BgbenchError("dataset.sequences is empty. Name at least one, or leave it out for all.")
    adapter = construct(adapter_class, settings, wanted=wanted)
    rules = {**getattr(adapter, "protocol", {}), **config.get("protocol", {})}
    if isinstance(adapter, Benchmark):
        rules["videos"] = adapter.expected()
    # These say where the videos are and which are taken, and leave each video as it is.
    decisive = Describer()({k: v for k, v in settings.items() if k not in ("root", "truth", "year")})
    return Source(
        name=str(config.get("name") or name),
        variant=spelt_out(changes(defaults, decisive)),
        root=root,
        adapter=adapter,
        protocol=Protocol(**checked_settings(Protocol, rules, "protocol")),
        wanted=wanted,
        obtain=config.get("obtain", ""),
        settings_digest=digest(decisive),
        entry=name,
        changed=Describer()({k: v for k, v in changes(defaults, config).items() if k != "sequences"}),
    )
