"""Writes the tracks of an algorithm that follows objects."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

FILES = "tracks.csv", "track_silhouettes.csv"


class TrackWriter:
    """MOTChallenge's ten columns in one file, and each sighting's silhouette in another."""

    def __init__(self, tracks: Path, silhouettes: Path) -> None:
        self._tracks, self._silhouettes = tracks.open("w"), silhouettes.open("w")
        self._silhouettes.write("frame,id,silhouette\n")

    def add(self, frame: int, sightings: Iterable[Any]) -> None:
        """`frame` counts from 1, as pixels do in the file."""
        for s in sightings:
            box = f"{s.left + 1:.1f},{s.top + 1:.1f},{s.width:.1f},{s.height:.1f}"
            self._tracks.write(f"{frame},{s.id},{box},{s.confidence:.3f},-1,-1,-1\n")
            self._silhouettes.write(f"{frame},{s.id},{s.silhouette}\n")

    def close(self) -> None:
        self._tracks.close()
        self._silhouettes.close()
