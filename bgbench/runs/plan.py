"""Expands requests into units, and leaves out those that are done."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from bgbench.algorithms.registry import Method
from bgbench.datasets.registry import Source
from bgbench.datasets.sequence import Sequence
from bgbench.errors import BgbenchError
from bgbench.frames.selection import Selection, format_ranges
from bgbench.results.store import Store, Unit
from bgbench.runs import identity
from bgbench.runs.job import Failure, Job, Task
from bgbench.runs.masks import MaskSet, saved_masks_folder
from bgbench.runs.packing import packed, shared_passes
from bgbench.settings.parameters import Seed, checked
from bgbench.storage.digests import digest, files_digest, source_digest

log = logging.getLogger("bgbench")


@dataclass(frozen=True)
class Request:
    dataset: Source
    method: Method | MaskSet
    seed: int = 0
    frames: Selection | None = None


@dataclass
class _Video:
    """A sequence with the frames to score, or the reason that it cannot be."""

    source: Source
    name: str
    category: str
    sequence: Sequence | None = None
    scored: list[int] = field(default_factory=list)
    data_digest: str = ""
    error: BaseException | None = None
    tasks: dict[str, Task] = field(default_factory=dict)


def _open(source: Source, name: str, category: str, frames: Selection | None) -> _Video:
    video = _Video(source, name, category)
    try:
        video.sequence = sequence = source.open(name)
        video.scored = [number for number in sequence.truth.numbers if frames is None or number in frames]
        files = [*sequence.footage.files, *(sequence.training.files if sequence.training else ())]
        files += sequence.truth.files(video.scored)
        code = identity.code_digest(type(source.adapter))
        pairing = list(sequence.footage.numbers), list(sequence.truth.numbers), sequence.frame_rate
        video.data_digest = digest([source.variant, name, code, pairing, files_digest(files)])
    except Exception as error:
        video.error = error
    return video


class Plan:
    def __init__(self, requests: Iterable[Request], output: Path, save_masks: bool) -> None:
        self.output, self.save_masks = output, save_masks
        self.failures: list[Failure] = []
        self._videos: dict[tuple[object, ...], _Video] = {}
        self._digests: dict[int, tuple[str, str]] = {}
        self._counting_digest = source_digest("bgbench.scoring.counts")
        self._present: dict[int, dict[str, str]] = {}
        requests = list(requests)  # keeps them alive, since the caches above go by id
        for request in requests:
            self._add(request)
        self.units = {key: task.unit for video in self._videos.values() for key, task in video.tasks.items()}
        self._broken = {
            (video.source.name, video.source.variant, video.category, video.name)
            for video in self._videos.values()
            if video.error
        }
        places: dict[tuple[object, ...], Unit] = {}
        for unit in self.units.values():
            if places.setdefault(unit.place, unit) is not unit:
                raise BgbenchError(
                    f"Two parts of this run are both '{unit.label}' on {unit.dataset}/{unit.sequence}, with different "
                    "data or code. Tell them apart with dataset.name=NAME or algorithm.name=NAME."
                )

    def _add(self, request: Request) -> None:
        source, method = request.dataset, request.method
        present = self._present.get(id(source)) or self._present.setdefault(id(source), source.present())
        located = method.locate(present, source.wanted is not None) if isinstance(method, MaskSet) else {}
        videos = []
        for name in located or present:
            key = source.name, source.variant, source.root, name, request.frames
            if key not in self._videos:
                self._videos[key] = _open(source, name, present[name], request.frames)
            videos.append(self._videos[key])
        whole = all(video.sequence and len(video.scored) == len(video.sequence.truth.numbers) for video in videos)
        selection = "" if whole or request.frames is None else str(request.frames)
        if not any(video.scored or video.error for video in videos):
            assert videos[0].sequence
            scored = format_ranges(videos[0].sequence.truth.numbers)[:80]
            raise BgbenchError(f"frames={selection} holds no scored frame. Those of {videos[0].name} are {scored}.")
        for video in videos:
            if not (video.scored or video.error):
                log.warning(f"{video.name} has no scored frame within frames={selection}, and is left out.")
                continue
            unit = self._unit(request, video, selection)
            try:
                if video.error:
                    raise video.error
                task = (
                    Task(unit.key, unit, method)
                    if isinstance(method, Method)
                    else _mask_task(method, located, video, unit)
                )
                video.tasks[task.key] = task
            except Exception as error:
                self.failures.append(Failure.of(unit, error))

    def _unit(self, request: Request, video: _Video, selection: str) -> Unit:
        method, source = request.method, video.source
        masks = isinstance(method, MaskSet)
        unit = Unit(
            dataset=source.name,
            variant=source.variant,
            category=video.category,
            sequence=video.name,
            algorithm=method.label,
            label=method.label,
            origin="",
            source="masks" if masks else "run",
            seed=None if masks else checked("seed", request.seed, Seed),
            selection=selection,
            settings={},
            changed=[],
            code_digest=self._counting_digest,
            data_digest=video.data_digest,
            input_digest="",
        )
        if isinstance(method, MaskSet):
            return replace(unit, origin=method.origin, settings={"masks": str(method.root), "pattern": method.pattern})
        if id(method) not in self._digests:
            self._digests[id(method)] = identity.method_digests(method)
        code, files = self._digests[id(method)]
        named = replace(unit, algorithm=method.name, origin=identity.origin(method))
        return replace(
            named, settings=method.settings, changed=list(method.changed), code_digest=code, input_digest=files
        )

    def jobs(self, workers: int) -> list[Job]:
        """For the units that the store lacks, longest first."""
        done = Store(self.output).update(self.units, self._broken, [failure.unit for failure in self.failures])
        jobs = []
        for video in self._videos.values():
            tasks = [task for key, task in video.tasks.items() if key not in done or self._lacks_masks(task, video)]
            if not tasks or video.sequence is None:
                continue
            try:
                video.sequence.describe()  # settles every reading here, once for all workers
                first = video.sequence.truth.read(video.scored[0])
            except Exception as error:
                self.failures += [Failure.of(task.unit, error) for task in tasks]
                continue
            work = video.sequence, video.source.protocol, video.scored, shared_passes(tasks)
            jobs.append(Job(*work, first.size, self.output, self.save_masks))
        return packed(jobs, workers)

    def _lacks_masks(self, task: Task, video: _Video) -> bool:
        if not (self.save_masks and task.method and video.sequence):
            return False
        folder = saved_masks_folder(self.output, task.unit)
        saved = sum(1 for _ in folder.glob("bin*.png"))
        return not (folder / f".{task.key}").exists() or saved < len(video.sequence.footage.numbers)


def _mask_task(masks: MaskSet, located: dict[str, Path], video: _Video, unit: Unit) -> Task:
    assert video.sequence
    pictures = masks.open(located[video.name], video.scored, video.sequence.footage)
    unit = replace(unit, input_digest=digest([files_digest(pictures.images.files()), masks.labels, pictures.turn]))
    return Task(unit.key, unit, masks=pictures)
