"""`bgbench segment`. It streams: one thread reads, one segments and one writes, and memory does not grow."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from bgbench.algorithms.registry import Method
from bgbench.datasets.footage_note import NOTE
from bgbench.errors import BgbenchError
from bgbench.frames.footage import ImageFootage
from bgbench.frames.images import encode
from bgbench.segmenting.events import EventRules
from bgbench.segmenting.outputs import BACKGROUND, Outputs, Region, Wanted
from bgbench.segmenting.result import Result
from bgbench.segmenting.sources import Feed, Recording
from bgbench.segmenting.stepping import Stepper
from bgbench.settings import catalog
from bgbench.storage.delivery import Delivery, Destination, LiveDelivery
from bgbench.storage.outputs import OutputFolder

_QUEUED_BATCHES = 3


@dataclass(frozen=True)
class Order:
    """What to make of a source, and where to put it."""

    method: Method
    seed: int
    wanted: Wanted
    rules: EventRules
    region: Region | None
    output: OutputFolder


class Segmented(NamedTuple):
    frames: int
    events: int | None  # None if none were asked for


def segment(source: Recording | Feed, order: Order, progress: Callable[[float], None]) -> Segmented:
    """Write what is wanted of each chosen frame.

    A recording's files take the place of all that an earlier call wrote, but only if it succeeds. A live source's
    are written in place, and Ctrl-C is its ordinary end.

    Args:
        source: The frames.
        order: All else.
        progress: Is told the share that is done, if the source has a known length.
    """
    method = order.method
    has_tracks = method.refiner is not None and "tracks" in catalog.load_target(method.refiner.target).offers
    wanted = replace(order.wanted, tracks=has_tracks)
    if isinstance(source, Feed) and (method.two_pass or method.kind == "command"):
        raise BgbenchError(f"{source.name} can be read only once, so its algorithm cannot look ahead. Record it first.")
    destination = _destination(source, wanted, order.output)
    outputs = Outputs(destination, wanted, order.rules, order.region, source.frame_rate)
    with closing(Stepper(source, method, order.seed, wanted.probability)) as stepper:
        if wanted.background and not hasattr(stepper.model, "background"):
            raise BgbenchError("This algorithm has no background image. Leave out background=true.")
        with destination:
            endings = [KeyboardInterrupt] if isinstance(destination, LiveDelivery) else []
            with _writing_behind(outputs) as write, suppress(*endings):
                for results in stepper.results():
                    write(results)
                    if source.length:
                        progress(min(stepper.shown / source.length, 1))
            if wanted.background and stepper.shown:
                destination.write(BACKGROUND, encode(stepper.model.background()))
    return Segmented(outputs.frames, outputs.events)


def _destination(source: Recording | Feed, wanted: Wanted, output: OutputFolder) -> Destination:
    if (output.path / NOTE).exists():
        raise BgbenchError(f"{output.path} holds frames to label. Choose another output=DIR.")
    if isinstance(source, Feed):
        return LiveDelivery(output, wanted.names([0])) if source.stream.is_live else Delivery(output, wanted.names([0]))
    footage = source.footage
    if isinstance(footage, ImageFootage) and output.path.resolve() == footage.images.folder.resolve():
        raise BgbenchError(f"{output.path} holds the frames. Choose another output=DIR.")
    numbers = (number for number in footage.numbers if source.chosen is None or number in source.chosen)
    return Delivery(output, wanted.names(numbers), [] if isinstance(footage, ImageFootage) else source.files)


@contextmanager
def _writing_behind(outputs: Outputs) -> Iterator[Callable[[list[Result | None]], None]]:
    """On a thread of its own, which Ctrl-C never interrupts in the middle of a file."""
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as writer:

        def write(results: list[Result | None]) -> None:
            pending.append(writer.submit(outputs.add, results))
            while len(pending) > _QUEUED_BATCHES or (pending and pending[0].done()):
                pending.popleft().result()

        try:
            yield write
        finally:
            pending.append(writer.submit(outputs.close))
            for future in pending:
                future.result()
