"""The note by which a folder of frames to label leads back to its footage, which stays where it is."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from bgbench.annotations.classes import parsed
from bgbench.errors import BgbenchError

NOTE = "footage.bgbench"  # not .json, so that labelme and its scripts leave it alone
FRAME_STEM = "frame{:06d}"


@dataclass(frozen=True)
class FootageNote:
    path: str
    relative_path: str  # from the folder, for when both have been moved
    frames: int
    pattern: str | None
    order: str
    frame_rate: float | None

    @classmethod
    def of(
        cls, folder: Path, footage: Path, frames: int, pattern: str | None, order: str, frame_rate: float | None
    ) -> "FootageNote":
        """For the labels in `folder`. The last three arguments are the settings with which `footage` was read."""
        footage = footage.resolve()
        has_one_root = footage.anchor == folder.resolve().anchor  # not so on two drives of Windows
        relative = os.path.relpath(footage, folder.resolve()) if has_one_root else footage
        return cls(str(footage), Path(relative).as_posix(), frames, pattern, order, frame_rate)

    @classmethod
    def read(cls, folder: Path) -> "FootageNote":
        with parsed(folder / NOTE, "bgbench's") as document:
            return cls(**document)

    def text(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def locate(self, folder: Path) -> Path:
        """The footage of the labels in `folder`."""
        for path in (folder.resolve() / self.relative_path, Path(self.path)):
            if path.exists():
                return path.resolve()
        raise BgbenchError(
            f"The frames in {folder} are from {self.path}, which is gone. Put it back, or correct {folder / NOTE}."
        )
