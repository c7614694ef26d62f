"""Reads and writes video files, through PyAV. Whether a file is damaged is FFmpeg's judgement alone."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from bgbench.errors import BgbenchError
from bgbench.frames.intake import check_size
from bgbench.frames.turning import transposed

_CORRUPT = "a packet is corrupt"
_RATE_TOLERANCE = 1.5
_UNKNOWN_STEP = 1 / 30  # seconds between frames, where a stream says nothing of its rate
_WORTH_A_SEEK = 8  # seconds between two wanted frames; key frames are seldom further apart


class Damage(NamedTuple):
    after: int  # frames that came before it
    reason: str  # as FFmpeg tells it


@dataclass(frozen=True)
class VideoFacts:
    frame_rate: float | None
    stated_rate: float | None  # in the header
    frames: int
    seconds: float = field(default=0, compare=False)  # from the start of the first frame to the end of the last
    damage: Damage | None = None  # the first that shows without decoding
    cut_off: str | None = None  # why it seems so: nothing whole follows the last damage
    times: np.ndarray | None = field(default=None, compare=False)  # of the frames, if each has its own
    tick: float = field(default=0, compare=False)  # the unit of `times`, in seconds


class Picture(NamedTuple):
    """A decoded frame. Turning it into pixels costs as much again, so that waits until they are wanted."""

    seconds: float  # since the first frame
    frame: Any
    converter: Any

    def pixels(self) -> np.ndarray:
        return _upright(_pixels(self.frame, self.converter), self.frame)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        container = av.open(path)  # as a Path, a name with a colon or % is not taken for a URL or a pattern
    except av.FFmpegError as error:
        raise BgbenchError(
            f"Cannot read {path} as a video ({error.strerror}). If it is cut off, replace it with a whole copy."
        ) from error
    with container:
        yield container, video_stream(container, path)


def video_stream(container: Any, origin: object) -> Any:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise BgbenchError(f"{origin} holds no video that FFmpeg can decode.")
    check_size(stream.codec_context.width or 1, stream.codec_context.height or 1, origin)
    return stream


@contextmanager
def _complaints() -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's error messages on this thread. Some readers report a cut-off file in no other way."""
    level, skipping = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as messages:
            yield messages
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skipping)


def probe_video(path: Path) -> VideoFacts:
    """Counts packets, because many containers state no length or a wrong one."""
    with _complaints() as messages, _opened(path) as (container, stream):
        times, frames, first, cut_off = array("q"), 0, None, None
        starts_whole = None
        messages.clear()  # those of opening are about the header, such as a chapter track that is not there
        try:
            for packet in container.demux(stream):
                said = [text.strip() for _, name, text in messages if name == container.format.name]
                messages.clear()
                if said or packet.is_corrupt:
                    cut_off = said[0] if said else _CORRUPT
                    first = first or Damage(frames, cut_off)
                elif packet.size:
                    cut_off = None
                starts_whole = packet.is_keyframe if starts_whole is None else starts_whole
                if packet.size and not packet.is_discard:
                    frames += 1
                    if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                        times.append(time)
        except av.FFmpegError as error:
            cut_off, first = str(error.strerror), first or Damage(frames, str(error.strerror))
        stated = float(stream.average_rate or stream.guessed_rate or 0) or None
        ordered = np.unique(times)
        steps = np.diff(ordered)
        tick = float(stream.time_base or 0)
        timed = float(1 / (np.median(steps) * tick)) if len(steps) > 1 and tick else None
    can_seek = not first and starts_whole and 0 < len(ordered) == frames and ordered[0] == times[0]
    # A header may give the unit of its timestamps for the rate.
    trusted = stated and (timed is None or 1 / _RATE_TOLERANCE < stated / timed < _RATE_TOLERANCE)
    rate = stated if trusted else timed
    step = 1 / rate if rate else _UNKNOWN_STEP
    seconds = max(float(steps.sum()) * tick, (frames - 1) * step * (len(ordered) < frames)) + step
    return VideoFacts(rate, stated, frames, seconds, first, cut_off, ordered if can_seek else None, tick)


def decode_video(path: Path, on_damage: Callable[[Damage], None]) -> Iterator[Picture]:
    """Every frame that FFmpeg can decode. `on_damage` hears of each fault, and may raise."""
    with _opened(path) as (container, stream):
        yield from decode_packets(stream, container.demux(stream), on_damage)


def decode_packets(stream: Any, packets: Iterable[Any], on_damage: Callable[[Damage], None]) -> Iterator[Picture]:
    """The frames in a `stream`'s `packets`. Time runs on where the timestamps are missing, or start again."""
    converter, count = av.video.reformatter.VideoReformatter(), 0
    tick, rate = float(stream.time_base or 0), stream.average_rate or stream.guessed_rate
    step = float(1 / rate) if rate else _UNKNOWN_STEP
    seconds, last_stamp = -step, None

    def whole_packets() -> Iterator[Any]:
        try:
            yield from (packet for packet in packets if packet.size)
        except av.FFmpegError as error:
            on_damage(Damage(count, str(error.strerror)))
        yield None  # for the frames that the decoder holds back

    for packet in whole_packets():
        if packet is not None and packet.is_corrupt:
            on_damage(Damage(count, _CORRUPT))
        try:
            frames = stream.decode(packet)
        except av.FFmpegError as error:
            on_damage(Damage(count, str(error.strerror)))
            continue
        for frame in frames:
            if frame.is_corrupt:
                on_damage(Damage(count, "a frame is corrupt"))
            # AVI has no times of showing, and those that FFmpeg makes up for it are out of order.
            stamp = frame.dts if stream.container.format.name == "avi" else frame.pts
            runs_on = stamp is not None and last_stamp is not None and stamp > last_stamp
            seconds, last_stamp = seconds + ((stamp - last_stamp) * tick if runs_on else step), stamp
            yield Picture(seconds, frame, converter)
            count += 1


def decode_from(path: Path, times: np.ndarray) -> Iterator[np.ndarray]:
    """The frames with these timestamps, by seeking. It ends early wherever anything is amiss."""
    with _opened(path) as (container, stream), suppress(av.FFmpegError):
        converter = av.video.reformatter.VideoReformatter()
        for stretch in np.split(times, np.flatnonzero(np.diff(times) * float(stream.time_base) > _WORTH_A_SEEK) + 1):
            container.seek(int(stretch[0]), stream=stream)
            frames = container.decode(stream)
            for time in stretch:
                frame = next((f for f in frames if f.pts is None or f.is_corrupt or f.pts >= time), None)
                if frame is None or frame.is_corrupt or frame.pts != time:
                    return
                yield _upright(_pixels(frame, converter), frame)


def sample_video(path: Path, count: int) -> Iterator[np.ndarray]:
    """The first frame, and up to `count` key frames that are spread over the rest."""
    with closing(decode_video(path, lambda _: None)) as pictures:  # type: ignore[type-var]
        yield from (picture.pixels() for picture in islice(pictures, 1))
    with _opened(path) as (container, stream):
        converter = av.video.reformatter.VideoReformatter()
        for share in np.arange(1, count + 1) / (count + 1):
            with suppress(av.FFmpegError, StopIteration):
                container.seek((container.start_time or 0) + int(share * (container.duration or 0)))
                yield _pixels(next(container.decode(stream)), converter)


def decode_still(path: Path) -> np.ndarray:
    """A picture's pixels as they are stored."""
    with _opened(path) as (container, stream):
        return _pixels(next(container.decode(stream)), av.video.reformatter.VideoReformatter())


def _pixels(frame: Any, converter: Any) -> np.ndarray:
    channels = [c for c in frame.format.components if not c.is_alpha]
    bits = max(c.bits for c in channels)
    if len(channels) == 1 and not frame.format.has_palette and "bayer" not in frame.format.name:
        form = "gray16le" if bits > 8 else "gray"
    else:
        form = "rgb48le" if bits > 10 else "rgb24"
    return converter.reformat(frame, format=form).to_ndarray()


def _upright(pixels: np.ndarray, frame: Any) -> np.ndarray:
    """The display matrix takes a stored (x, y) to (a·x + c·y, b·x + d·y). It can mirror as well as turn."""
    # Not `frame.side_data`, which ties the frame into a cycle that only the garbage collector frees.
    matrix: Any = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return pixels
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    return transposed(pixels, True, b < 0, c < 0) if abs(b) > abs(a) else transposed(pixels, False, d < 0, a < 0)


class VideoWriter:
    """H.264 in MP4, which needs even sides: an odd one gets its last row or column repeated."""

    def __init__(self, file: BinaryIO, frame_rate: float, **options: str) -> None:
        self._container = av.open(file, "w", format="mp4")
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream: Any = self._container.add_stream("libx264", rate=rate, options=options)
        self._rate, self._stamp = frame_rate, -1

    def write(self, rgb: np.ndarray, seconds: float | None = None) -> None:
        """Add a frame, which is shown at `seconds`. By default frames follow each other at the frame rate."""
        if rgb.shape[0] % 2 or rgb.shape[1] % 2:
            rgb = np.pad(rgb, [(0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)], mode="edge")
        if self._stamp < 0:
            self._stream.codec_context.height, self._stream.codec_context.width = rgb.shape[:2]
        frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        frame.pts = self._stamp = max(round((seconds or 0) * self._rate), self._stamp + 1)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._stamp >= 0:
            self._container.mux(self._stream.encode())
        self._container.close()
