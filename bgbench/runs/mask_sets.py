"""Finds the masks that another program wrote."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from bgbench.algorithms.registry import Method, resolve_method
from bgbench.annotations.pictures import MaskPictures
from bgbench.annotations.settling import Labels
from bgbench.datasets.layout import folders, plain
from bgbench.datasets.pairing import Orientation, missing_turn
from bgbench.errors import BgbenchError
from bgbench.frames.footage import Footage, ImageFootage
from bgbench.frames.listing import visible_names
from bgbench.frames.numbering import numbered_names, require
from bgbench.frames.ordering import paired
from bgbench.frames.selection import format_ranges
from bgbench.methods.adapters import StoredMasks
from bgbench.storage.outputs import safe_name


@dataclass(frozen=True)
class MaskSet:
    """Masks that some other program wrote: a folder for each sequence, or all of one sequence's in `root`."""

    root: Path
    name: str | None = None
    pattern: str | None = None
    labels: Labels = "auto"
    orientation: Orientation = "auto"
    supervision: Literal["unknown", "none", "unseen videos", "same videos"] = "unknown"
    looks_ahead: bool | None = None

    def method(self, refining: Mapping[str, Any], own_parts: Mapping[str, Any] | None = None) -> Method:
        """These masks as a method. `refining` may name a refiner to put on top, and its settings.

        `own_parts` is as for `resolve_method`.
        """
        method = resolve_method(StoredMasks, {"name": self.label, **refining}, own_parts=own_parts)
        settings = {key: value for key, value in method.settings.items() if key not in ("pictures", "looked_ahead")}
        return replace(method, settings=settings, pooled=True)

    @property
    def label(self) -> str:
        return self.name or f"{self.root.name} {self.pattern or ''}".strip()

    @property
    def origin(self) -> str:
        return "masks" if self.name else str(self.root)

    @cached_property
    def _folders(self) -> dict[str, list[Path]]:
        if not self.root.is_dir():
            raise BgbenchError(f"{self.root} is not a folder of masks.")
        found: dict[str, list[Path]] = {}
        for folder in folders(self.root):
            found.setdefault(plain(folder.name), []).append(folder)
        return found

    def _names(self, folder: Path) -> list[str]:
        pattern = re.sub(r"%0?[0-9]*d|\{[^}]*\}", "*", self.pattern or "*")
        return numbered_names(filter(re.compile(translate(pattern), re.IGNORECASE).match, visible_names(folder)))

    def locate(self, sequences: Collection[str], all_wanted: bool) -> dict[str, Path]:
        """The folder of each of `sequences` that has masks. If `all_wanted`, it raises for one that has none."""
        found: dict[str, Path] = {}
        for name in sequences:
            places = self._folders.get(plain(safe_name(name))) or self._folders.get(plain(name), [])
            places = [place for place in places if len(places) == 1 or self._names(place)]
            if len(places) > 1:
                raise BgbenchError(
                    f"Both {places[0]} and {places[1]} hold masks for {name}. Name the folder of one run."
                )
            if places:
                found[name] = places[0]
        if not found and len(sequences) == 1:
            return dict.fromkeys(sequences, self.root)
        if missing := [name for name in sequences if name not in found and (all_wanted or not found)]:
            raise BgbenchError(
                f"{self.root} has no folder named after {' or '.join(missing[:4])}. If it holds the masks of "
                f"one sequence, say which, as in 'dataset.sequences=[{missing[0]}]'."
            )
        return found

    def open(self, folder: Path, scored: Sequence[int], footage: Footage) -> MaskPictures:
        """The masks in `folder` for the `scored` frames of `footage`."""
        shown = footage.numbers
        images = paired(folder, self._names(folder), footage.images if isinstance(footage, ImageFootage) else None)
        if not images:
            matching = f" that match {self.pattern}" if self.pattern else ""
            raise BgbenchError(f"{folder} holds no numbered images{matching}.")
        shift = min(images) - shown[0]
        if abs(shift) == 1 and len(images) == len(shown) > 1 and max(images) == shown[-1] + shift:
            raise BgbenchError(
                f"The masks in {folder} are numbered {min(images)}-{max(images)}, but the frames "
                f"{shown[0]}-{shown[-1]}. Renumber the masks to match."
            )
        covered = [number for number in scored if number in images]
        remedy = "Every scored frame needs one."
        if covered and covered[-1] - covered[0] + 1 == len(covered):
            remedy += f" To score only the frames that have masks, add frames={format_ranges(covered)}."
        require(images, scored, folder, "mask", remedy)
        masks = MaskPictures(images.only(scored), self.labels)
        return replace(masks, turn=missing_turn(footage, masks.images, masks, self.orientation, "orientation"))
