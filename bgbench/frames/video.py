"""Reads and writes video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from bgbench.errors import BgbenchError
from bgbench.frames.intake import check_size


@dataclass(frozen=True)
class VideoFacts:
    frame_rate: float
    frames: int


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        container = av.open(path)  # as a Path, a name with a colon or % is not taken for a URL or a pattern
    except av.FFmpegError as error:
        raise BgbenchError(
            f"Cannot read {path} as a video ({error.strerror}). If it is cut off, replace it with a whole copy."
        ) from error
    with container:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise BgbenchError(f"{path} holds no video that FFmpeg can decode.")
        yield container, stream


def probe_video(path: Path) -> VideoFacts:
    """Counts packets, because many containers state no length or a wrong one."""
    with _opened(path) as (container, stream):
        frames = 0
        try:
            for packet in container.demux(stream):
                frames += packet.size > 0 and not packet.is_discard
        except av.FFmpegError:
            pass  # decoding will say where it breaks
        return VideoFacts(float(stream.average_rate or stream.guessed_rate or 30), frames)


def decode_video(path: Path) -> Iterator[np.ndarray]:
    """Every frame, upright. After the last good frame of a damaged file it raises."""
    with _opened(path) as (container, stream):
        check_size(stream.codec_context.width or 1, stream.codec_context.height or 1, path)
        converter = av.video.reformatter.VideoReformatter()
        count = packets = 0
        end = 0.0
        problem = None
        try:
            for packet in container.demux():
                if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not stream or not packet.size:
                    continue
                if packet.is_corrupt:
                    problem = "the file is damaged or cut off"
                    break
                packets += 1
                for frame in packet.decode():
                    yield _pixels(frame, converter)
                    count += 1
            for frame in stream.decode():
                yield _pixels(frame, converter)
                count += 1
        except av.FFmpegError as error:
            problem = error.strerror
        problem = problem or _shortfall(container, stream, packets, end) or (None if count else "no frames")
        if problem:
            raise BgbenchError(f"{path} breaks after {count} frames ({problem}). Replace it with a whole copy.")


def _shortfall(container: Any, stream: Any, packets: int, end: float) -> str | None:
    """A file cut between two packets decodes without an error; only its header shows the loss."""
    period = 1 / float(stream.average_rate or stream.guessed_rate or 30)
    if stream.frames:
        short = packets < stream.frames and (container.format.name != "avi" or end < (stream.frames - 0.5) * period)
        return f"its header states {stream.frames} frames" if short else None
    stated = (container.duration or 0) / av.time_base
    if "matroska" in container.format.name and end < stated - max(1.5 * period, 0.06):
        return f"its header states {stated:.2f} s, and it ends at {end:.2f} s"
    return None


def _pixels(frame: Any, converter: Any) -> np.ndarray:
    channels = [c for c in frame.format.components if not c.is_alpha]
    bits = max(c.bits for c in channels)
    if len(channels) == 1 and not frame.format.has_palette and not frame.format.is_bayer:
        form = "gray16le" if bits > 8 else "gray"
    else:
        form = "rgb48le" if bits > 10 else "rgb24"
    return np.rot90(converter.reformat(frame, format=form).to_ndarray(), round(frame.rotation / 90))


class VideoWriter:
    """H.264 in MP4, which needs even sides: an odd one gets its last row or column repeated."""

    def __init__(self, file: BinaryIO, frame_rate: float, **options: str) -> None:
        self._container = av.open(file, "w", format="mp4")
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream: Any = self._container.add_stream("libx264", rate=rate, options=options)
        self._started = False

    def write(self, rgb: np.ndarray) -> None:
        even = np.pad(rgb, [(0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)], mode="edge")
        if not self._started:
            self._stream.codec_context.height, self._stream.codec_context.width = even.shape[:2]
            self._started = True
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))

    def close(self) -> None:
        if self._started:
            self._container.mux(self._stream.encode())
        self._container.close()
