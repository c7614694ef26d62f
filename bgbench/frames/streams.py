"""Frames from a URL, a camera or standard input, which can be read only once.

A thread takes packets as they come, so that a sender never waits for a slow algorithm. Every packet is decoded,
since later ones depend on it, but a live frame that is decoded too late is dropped.
"""

import logging
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from time import monotonic, sleep, time
from typing import Any

import av

from bgbench.errors import BgbenchError
from bgbench.frames.address import STANDARD_INPUT, is_url, public_name
from bgbench.frames.footage import USUAL_RATE, Moment
from bgbench.frames.video import Damage, decode_packets, video_stream

_PATIENCE = 10.0  # seconds without data, after which a connection counts as lost
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0  # between attempts to connect again
_LATE = 1.0  # seconds behind a live source, at which frames are dropped
_HOPELESS = 30.0  # seconds behind, at which even decoding is given up until the next key frame
_BUFFER_BYTES = 128_000_000
_LONGEST_BURST = 30.0  # seconds of video that a live sender may have ready at once
_RAW_FORMATS = ("mpjpeg", "mjpeg", "h264", "hevc", "image2pipe")  # for which FFmpeg makes timestamps up
_CAMERAS = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}"), "win32": ("dshow", "video={}")}
log = logging.getLogger("bgbench")


def _open(address: str) -> Any:
    if address == STANDARD_INPUT:
        return av.open("fd:")  # unlike pipe:, it can seek in a file that is redirected
    if is_url(address):
        # Over UDP, RTSP loses packets on a busy network. FFmpeg would study a live stream for five seconds.
        options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000"}
        return av.open(address, options=options, timeout=_PATIENCE)
    driver, device = _CAMERAS[sys.platform]
    return av.open(device.format(address.removeprefix("camera:")), format=driver)


class _Connection:
    """One opening of the source.

    Attributes:
        is_live: As far as is known. A pipe counts as live until it shows that it holds a recording.
        failure: FFmpeg's reason, if the packets have ended by an error.
        arrival: When the packet that is being decoded came in.
    """

    def __init__(self, address: str, live: bool | None) -> None:
        try:
            self._container = _open(address)
        except av.FFmpegError as error:  # whose own text holds the whole URL
            raise BgbenchError(f"Cannot open {public_name(address)} ({error.strerror}).") from None
        self.stream = video_stream(self._container, public_name(address))
        self.stated_rate = float(self.stream.average_rate or self.stream.guessed_rate or 0) or None
        self.is_raw = self._container.format.name in _RAW_FORMATS or self._container.format.name.endswith("_pipe")
        has_an_end = bool(self._container.duration) or (self._container.size or 0) > 0
        self.is_live = not has_an_end if live is None else live
        self._may_be_recording = live is None and address == STANDARD_INPUT
        self.failure: str | None = None
        self.arrival, self.skipped = monotonic(), 0
        self._packets: queue.SimpleQueue[tuple[Any, float] | None] = queue.SimpleQueue()
        self._received = self._taken = 0  # bytes
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        start, count = monotonic(), 0
        try:
            for packet in self._container.demux(self.stream):
                self._received, count = self._received + packet.size, count + 1
                self._packets.put((packet, monotonic()))
                is_full = self._received - self._taken > _BUFFER_BYTES
                self._judge_pace(count, monotonic() - start, is_over=is_full)
                while self._received - self._taken > _BUFFER_BYTES and not self._closed.wait(0.005):
                    pass
                if self._closed.is_set():
                    return
            self._judge_pace(count, monotonic() - start, is_over=True)
        except av.FFmpegError as error:
            self.failure = str(error.strerror)
        finally:
            self._packets.put(None)

    def _judge_pace(self, frames: int, seconds: float, is_over: bool) -> None:
        """A camera cannot send the future, so a pipe that runs far ahead of the clock holds a recording."""
        lead = frames / (self.stated_rate or USUAL_RATE) - seconds
        if self._may_be_recording and lead > (seconds if is_over else _LONGEST_BURST):
            self.is_live = False

    def packets(self) -> Iterator[Any]:
        is_skipping = False
        while entry := self._packets.get():
            packet, self.arrival = entry
            self._taken += packet.size
            is_hopeless = self.is_live and monotonic() - self.arrival > _HOPELESS
            is_skipping = is_hopeless or (is_skipping and not packet.is_keyframe)
            self.skipped += is_skipping
            if not is_skipping:
                yield packet

    def close(self) -> None:
        self._closed.set()
        self._reader.join(1)
        if not self._reader.is_alive():  # otherwise it is waiting inside FFmpeg, and ends with the process
            self._container.close()


class Stream:
    """Connects at once. A live URL or camera is connected again whenever it is lost.

    Args:
        address: A URL, `camera:0`, or `-` for standard input.
        live: Whether frames may be dropped. By default they may, unless the source is seen to be a recording.

    Attributes:
        dropped: The frames that came too fast.
        reconnections: How often the source was lost and found again.
    """

    def __init__(self, address: str, live: bool | None = None) -> None:
        self._address, self._live, self.name = address, live, public_name(address)
        self._connection = _Connection(address, live)
        self._count = self.dropped = self.reconnections = 0

    @property
    def is_live(self) -> bool:
        return self._connection.is_live

    def settle_rate(self, setting: float | None) -> tuple[float, str]:
        """The frame rate, and where it comes from. A `setting` wins."""
        if setting is not None:
            return setting, "as set"
        if self._connection.stated_rate is None or self._connection.is_raw:
            return USUAL_RATE, "as none is stated"
        return self._connection.stated_rate, "as the stream states"

    def moments(self, on_damage: Callable[[Damage], None]) -> Iterator[Moment | None]:
        """Its frames, and None wherever it breaks off. Dropped frames have numbers too, and an outage takes time."""
        start, offset, seconds = monotonic(), 0.0, 0.0
        while True:
            with closing(self._connection):
                for moment in self._from_connection(offset, on_damage):
                    seconds = moment.seconds
                    yield moment
            if not self.is_live or self._address == STANDARD_INPUT:
                if failure := self._connection.failure:
                    hint = "" if self._count else " An MP4 can seldom be read from start to end: give it as a file."
                    raise BgbenchError(f"{self.name} breaks after {self._count} frames ({failure}).{hint}")
                return
            yield None
            self._reconnect()
            offset = max(monotonic() - start, seconds + 1 / USUAL_RATE)

    def _from_connection(self, offset: float, on_damage: Callable[[Damage], None]) -> Iterator[Moment]:
        connection, opened, before = self._connection, None, self._count
        epoch = time() - monotonic()

        def numbered(damage: Damage) -> None:
            on_damage(damage._replace(after=self._count))

        for picture in decode_packets(connection.stream, connection.packets(), numbered):
            opened = opened or connection.arrival
            seconds = connection.arrival - opened if connection.is_raw and connection.is_live else picture.seconds
            self.dropped, self._count = self.dropped + connection.skipped, self._count + connection.skipped + 1
            connection.skipped = 0
            due = max(connection.arrival, opened + seconds)  # a sender may deliver several seconds at once
            if connection.is_live and monotonic() - due > _LATE and self._count > before + 1:
                self.dropped += 1
                continue
            arrived = datetime.fromtimestamp(epoch + connection.arrival).astimezone()
            place = {"time": arrived.isoformat(timespec="seconds")} if connection.is_live else {}
            number = self._count - 1
            yield Moment(number, offset + seconds, picture.pixels(), f"Frame {number} of {self.name}", place)

    def _reconnect(self) -> None:
        log.warning(f"Lost {self.name} ({self._connection.failure or 'it ended'}). Trying again until Ctrl-C.")
        pause = _FIRST_PAUSE
        while True:
            sleep(pause)
            with suppress(BgbenchError):
                self._connection = _Connection(self._address, live=True)
                self.reconnections += 1
                return
            pause = min(2 * pause, _LONGEST_PAUSE)

    def close(self) -> None:
        self._connection.close()
