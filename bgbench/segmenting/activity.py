"""The chart of activity over time. It keeps a fixed number of bins, which widen as the recording goes on."""

import numpy as np

_BINS = 2048


class Activity:
    def __init__(self) -> None:
        self._peaks, self._in_event = np.full(_BINS, np.nan), np.zeros(_BINS, bool)
        self._start: float | None = None
        self._width = 1 / 1024  # seconds

    def _bin(self, seconds: float) -> int:
        self._start = seconds if self._start is None else self._start
        while (index := int((seconds - self._start) / self._width)) >= _BINS:
            self._peaks = np.append(np.fmax(self._peaks[::2], self._peaks[1::2]), np.full(_BINS // 2, np.nan))
            self._in_event = np.append(self._in_event[::2] | self._in_event[1::2], np.zeros(_BINS // 2, bool))
            self._width *= 2
        return index

    def add(self, seconds: float, share: float) -> None:
        """Note that objects covered this `share` of the frame."""
        index = self._bin(seconds)
        if not self._peaks[index] >= share:
            self._peaks[index] = share

    def mark_event(self, start: float, end: float) -> None:
        self._in_event[self._bin(start) : self._bin(end) + 1] = True

    def png(self) -> bytes:
        from bgbench.report.figure import Figure

        times = (self._start or 0) + self._width * np.arange(_BINS + 1)
        seen = np.flatnonzero(~np.isnan(self._peaks))
        end = times[seen[-1] + 1]
        unit, size = next(
            (u, s) for u, s in (("hours", 3600), ("minutes", 60), ("seconds", 1)) if end > 5 * s or s == 1
        )
        figure = Figure(10, 2.8)
        figure.set_layout_engine("none")  # which would draw it twice
        axes = figure.add_axes((0.07, 0.17, 0.91, 0.72))
        edges = np.flatnonzero(np.diff(self._in_event, prepend=False, append=False)).reshape(-1, 2)
        spans = [(times[start] / size, (times[stop] - times[start]) / size) for start, stop in edges]
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color="#E69F00", alpha=0.3)
        axes.plot(times[seen] / size, 100 * self._peaks[seen], color="#0072B2", linewidth=1)
        axes.set(xlabel=unit, ylabel="% of the frame", xlim=(times[0] / size, end / size), ylim=(0, None))
        axes.set_title("The area of objects over time. Events are shaded.", loc="left", fontsize="medium")
        return figure.png()
