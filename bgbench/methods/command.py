"""An outside program as a method. It reads a folder of frames, and writes a folder of masks."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np

from bgbench.annotations.pictures import MaskPictures
from bgbench.annotations.settling import Labels
from bgbench.errors import BgbenchError, unknown
from bgbench.frames.images import encode, size_of
from bgbench.frames.numbering import numbered_images, require
from bgbench.methods import clock
from bgbench.methods.adapters import StoredMasks
from bgbench.methods.contract import Step
from bgbench.methods.reel import Reel
from bgbench.settings.parameters import Within, checked, spelt

_FIELD = re.compile(r"\{\{|\}\}|\{([A-Za-z_]\w*)\}")
_GIVEN = ("frames", "masks", "seed", "frame_rate")
_KEPT_OUTPUT = 64_000  # bytes, from its end
_QUEUED_FRAMES = 8


class Command:
    """Runs a program once for each video, without a shell.

    Args:
        command: Its words, with `{frames}` and `{masks}`, and any of `{seed}`, `{frame_rate}` and the `parameters`.
        time_limit: Seconds for one video, after which it is ended.
        looks_ahead: Whether a mask may depend on later frames. The program has them all, so only you can know.
        labels: How to read the masks' levels, where they leave doubt.
        seed: Of the run.
        frame_rate: Of the video.
        parameters: Values for the command's other fields.
    """

    unlabelled = ("command", "looks_ahead")
    incidental = ("time_limit",)

    def __init__(
        self,
        command: str | list[str] | None = None,
        time_limit: float = 86_400,
        looks_ahead: bool = True,
        labels: Labels = "auto",
        seed: int = 0,
        frame_rate: float = 30.0,
        **parameters: Any,
    ) -> None:
        if not command:
            raise BgbenchError("algorithm=command needs a program, as in 'algorithm.command=./prog {frames} {masks}'.")
        try:
            self._words = (
                shlex.split(command, posix=os.name != "nt") if isinstance(command, str) else list(map(str, command))
            )
        except ValueError as error:
            raise BgbenchError(f"Cannot split algorithm.command into words: {error}.") from error
        self._time_limit = checked("time_limit", time_limit, Annotated[float, Within(0.001)])
        self._looks_ahead = checked("looks_ahead", looks_ahead, bool)
        self._labels = checked("labels", labels, Labels)
        self._values = {"seed": seed, "frame_rate": frame_rate, **parameters}
        fields = {name for word in self._words for name in _FIELD.findall(word)} - {""}
        if name := min(fields - {*_GIVEN, *parameters}, default=None):
            raise BgbenchError(f"The command has {{{name}}}: set algorithm.{name}, or write {{{{ for a plain brace.")
        if name := min(parameters.keys() - fields, default=None):
            raise unknown("command parameter", name, {*fields, "time_limit", "looks_ahead", "labels"} - {*_GIVEN})
        if "masks" not in fields:
            raise BgbenchError("algorithm.command must have {masks}, the folder that the program is to write to.")
        self._program = shutil.which(os.path.expanduser(program := self._filled()[0]))  # noqa: PTH111
        if self._program is None:
            raise BgbenchError(f"The command's program, {program}, does not exist or may not be run.")

    def _filled(self, **folders: Path) -> list[str]:
        values = {**self._values, **folders}

        def value(field: re.Match[str]) -> str:
            return spelt(values.get(field[1], field[0])) if field[1] else field[0][0]

        return [_FIELD.sub(value, word) for word in self._words]

    def inputs(self) -> list[str]:
        """The program, and all words that may name a file, such as a script or `--weights=FILE`."""
        return [str(self._program), *(word.rpartition("=")[2] for word in self._filled()[1:])]

    def steps(self, reel: Reel) -> Iterator[Step]:
        frames, size = _as_files(reel), reel[0].shape[:2]
        with TemporaryDirectory(prefix="bgbench-") as scratch:
            masks, log = Path(scratch, "masks"), Path(scratch, "output")
            masks.mkdir()
            words = self._filled(frames=frames, masks=masks)
            try:
                seconds = self._run(words, log) / len(reel)
                images, numbers = numbered_images(masks), range(1, len(reel) + 1)
                require(images, numbers, masks, "mask", "The program must write one for each frame, with its number.")
                written = StoredMasks(MaskPictures(images.only(numbers), self._labels), self._looks_ahead)
                for step in written.steps(reel):
                    if step.masks[0].shape != size:
                        raise BgbenchError(f"The program's masks are {size_of(step.masks[0])}, unlike the frames.")
                    yield step._replace(seconds=[seconds])
            except BgbenchError as error:
                error.args = (str(error).replace(str(masks), "{masks}"),)  # the same words for every video
                error.add_note(f"The command was: {shlex.join(words)}\nIts output ends:\n{_end_of(log)}")
                raise

    def _run(self, words: list[str], log: Path) -> float:
        """Returns the seconds that it took."""
        start = clock.now()
        with log.open("wb") as output:
            streams: Any = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
            process = subprocess.Popen([str(self._program), *words[1:]], **streams, start_new_session=True)
        with ThreadPoolExecutor(1) as waiter:  # `wait` with a time limit would poll, and so blur the timing
            try:
                status = waiter.submit(process.wait).result(self._time_limit)
                seconds = clock.now() - start
            except TimeoutError:
                raise BgbenchError(f"The program ran past algorithm.time_limit={self._time_limit:g} seconds.") from None
            finally:
                with suppress(OSError):  # with whatever it has started
                    os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
        if status:
            raise BgbenchError(f"The program ended with {f'signal {-status}' if status < 0 else f'status {status}'}.")
        return seconds


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _KEPT_OUTPUT, 0))
        return file.read().decode(errors="replace")


def _as_files(reel: Reel) -> Path:
    """Copies of the frames, never links, so that nothing leads from them to the truth."""
    if reel.shared.folder is None:
        folder = Path(reel.shared.cleanup.enter_context(TemporaryDirectory(prefix="bgbench-")), "frames")
        folder.mkdir()

        def write(index: int, frame: np.ndarray) -> None:
            (path := folder / f"in{index + 1:06d}.png").write_bytes(encode(frame))
            path.chmod(0o444)  # the next program reads the same files

        frames = ((index, reel[index]) for index in range(len(reel)))
        with ThreadPoolExecutor(2) as writers:
            while batch := list(islice(frames, _QUEUED_FRAMES)):
                list(writers.map(write, *zip(*batch, strict=True)))
        reel.rest()
        reel.shared.folder = folder
    return reel.shared.folder
