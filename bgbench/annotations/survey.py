"""The evidence on which a sequence's truth or masks are read: which inks they use, and how."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bgbench.annotations.inks import Drawing

_MOST_INKS = 200_000  # these are photographs; more of them would show nothing new


class Usage(NamedTuple):
    """The inks of one file."""

    inks: np.ndarray
    pixels: np.ndarray
    solid: np.ndarray  # pixels in an even region. A soft outline or noise has next to none

    @classmethod
    def of(cls, drawing: Drawing) -> "Usage":
        flat, width = drawing.pixels.ravel(), drawing.pixels.shape[1]
        starts, lengths = drawing.runs()
        middles = starts + lengths // 2
        above, here, below = (flat.take(middles + step, mode="clip") for step in (-width, 0, width))
        return cls(
            drawing.inks_at(starts), lengths, lengths * ((lengths > 2) & (above == here) & (below == here))
        ).merged()

    def merged(self) -> "Usage":
        """With each ink once, in rising order."""
        order = self.inks.argsort()
        inks = self.inks[order]
        starts = np.flatnonzero(np.concatenate([[True], inks[1:] != inks[:-1]]))
        return Usage(
            inks[starts], np.add.reduceat(self.pixels[order], starts), np.add.reduceat(self.solid[order], starts)
        )


@dataclass(frozen=True)
class Survey:
    files: list[np.ndarray]  # each set of inks that some file has
    total: Usage
    count: int  # of files

    @classmethod
    def of(cls, usages: Iterable[Usage]) -> "Survey":
        by_inks: dict[bytes, Usage] = {}
        count = kept = 0
        for usage in usages:
            count, key = count + 1, usage.inks.tobytes()
            if alike := by_inks.get(key):
                usage = Usage(usage.inks, usage.pixels + alike.pixels, usage.solid + alike.solid)
            by_inks[key] = usage
            kept += 0 if alike or len(usage.inks) <= 256 else len(usage.inks)
            if kept > _MOST_INKS:
                break
        total = Usage(*map(np.concatenate, zip(*by_inks.values(), strict=True))).merged()
        return cls([usage.inks for usage in by_inks.values()], total, count)

    def seen_as(self, change: Callable[[np.ndarray], np.ndarray]) -> "Survey":
        """With each ink replaced, as by its grey level."""
        total = self.total._replace(inks=change(self.total.inks)).merged()
        return Survey([change(inks) for inks in self.files], total, self.count)

    def solid_inks(self) -> np.ndarray:
        """Those that fill regions."""
        return self.total.inks[self.total.solid * 4 >= self.total.pixels]

    def share_of(self, chosen: np.ndarray) -> float:
        """Of all pixels. `chosen` is true for some of `total.inks`."""
        return float(self.total.pixels[chosen].sum() / self.total.pixels.sum())

    def meet(self, some: Iterable[int], others: Iterable[int]) -> bool:
        """Whether any one file has inks of both kinds."""
        first, second = set(some), set(others)
        return any(
            not (first.isdisjoint(inks) or second.isdisjoint(inks)) for inks in map(np.ndarray.tolist, self.files)
        )
