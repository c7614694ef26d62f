"""Expands requests into units, and leaves out those that are done."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from bgbench.algorithms.registry import Method
from bgbench.datasets.registry import Source
from bgbench.errors import BgbenchError
from bgbench.frames.selection import Selection, format_ranges
from bgbench.results.store import Store
from bgbench.results.units import Unit
from bgbench.results.upkeep import Findings, bring_up_to_date
from bgbench.runs import saved_masks
from bgbench.runs.identity import Identifier, Identity
from bgbench.runs.job import Failure, Fold, Job, Task, Work
from bgbench.runs.mask_sets import MaskSet
from bgbench.runs.packing import model_of, packed, shared_passes
from bgbench.runs.repeating import settings_of
from bgbench.runs.splits import Division, Split
from bgbench.runs.videos import OpenVideo, open_video
from bgbench.settings.parameters import Seed, checked, parameters_of
from bgbench.storage.digests import digest, files_digest

log = logging.getLogger("bgbench")


@dataclass(frozen=True)
class Request:
    """One method with one seed, on the wanted sequences of one dataset."""

    dataset: Source
    method: Method
    seed: int = 0
    frames: Selection | None = None  # to score; by default all that have truth
    split: Split | None = None
    masks: MaskSet | None = None  # for a method of the kind "masks"


@dataclass
class _Showing:
    """A video with the frames to score, and the tasks that are scored on those."""

    source: Source
    video: OpenVideo
    scored: list[int]
    tasks: dict[str, Task] = field(default_factory=dict)


class Plan:
    """The units that some requests come to.

    Args:
        requests: What to run.
        output: The folder with the store.
        save_masks: Whether every mask is to be written.
    """

    def __init__(self, requests: Iterable[Request], output: Path, save_masks: bool) -> None:
        self.output, self.save_masks = output, save_masks
        self.failures: list[Failure] = []
        self.findings, self._identify = Findings(), Identifier()
        self._videos: dict[tuple[object, ...], OpenVideo | Exception] = {}
        self._showings: dict[tuple[object, ...], _Showing] = {}
        self._lessons: dict[str, list[tuple[OpenVideo, list[int]]]] = {}  # by the key of a task that is fitted
        self._identities: dict[int, Identity] = {}
        self._present: dict[int, dict[str, str]] = {}
        self._divisions: dict[tuple[object, ...], list[Division]] = {}
        requests = list(requests)  # keeps them alive, since the caches above go by id
        for request in requests:
            self._add(request)
        self.units = self.findings.planned
        places: dict[tuple[object, ...], Unit] = {}
        for unit in self.units.values():
            if places.setdefault(unit.place, unit) is not unit:
                raise BgbenchError(
                    f"Two parts of this run are both '{unit.label}' on {unit.dataset}/{unit.sequence}, with different "
                    "data or code. Tell them apart with dataset.name=NAME or algorithm.name=NAME."
                )

    def _open(self, source: Source, name: str, frames: Selection | None) -> OpenVideo | Exception:
        key = source.name, source.settings_digest, source.root, repr(source.changed.get("truth")), name, frames
        if key not in self._videos:
            try:
                self._videos[key] = open_video(source, name, frames, self._identify.code_of(type(source.adapter))[0])
            except Exception as error:
                self._videos[key] = error
        return self._videos[key]

    def _categories(self, source: Source) -> dict[str, str]:
        if id(source) not in self._present:
            self._present[id(source)] = source.present()
            everything = source.adapter.categories().items()
            self.findings.listed |= {(source.name, source.variant, category, name) for name, category in everything}
        return self._present[id(source)]

    def _folds(self, request: Request, opened: dict[str, OpenVideo | Exception]) -> dict[str, Division]:
        """The fold in which each video is tested."""
        method, split = request.method, request.split
        if split is None and method.must_learn:
            raise BgbenchError(
                f"{method.name} has fit(), so say what it may learn from: split=videos, split=bsuv or split=frames. "
                "To run it without fitting, set split=none."
            )
        if split is None or not (method.learns or split.selection):
            return {}
        videos = {name: video for name, video in opened.items() if isinstance(video, OpenVideo)}
        if len(videos) < len(opened) and split.parts_videos:  # the others would be fitted on less than the row says
            name = min(opened.keys() - videos.keys())
            raise BgbenchError(f"{name} is needed for the folds, and cannot be read: {opened[name]}")
        key = split, *map(id, videos.values())
        if key not in self._divisions:
            self._divisions[key] = split.divide(videos)
        return {name: fold for fold in self._divisions[key] for name in fold.tested}

    def _add(self, request: Request) -> None:
        source, categories = request.dataset, self._categories(request.dataset)
        located = request.masks.locate(categories, source.wanted is not None) if request.masks else {}
        opened = {name: self._open(source, name, request.frames) for name in located or categories}
        folds, selection = self._folds(request, opened), _selection(request, opened)
        common = self._common_to_units(request, selection)
        if request.method.learns and request.split and request.split.parts_videos:
            footage = sorted(video.footage_digest for video in opened.values() if isinstance(video, OpenVideo))
            common = replace(common, folds_digest=digest(footage))
        learned_from = request.method.learned_from()
        if learned_from and common.supervision == "none":  # other files may still hold the same scenes
            common = replace(common, supervision="unknown")
        for name, video in opened.items():
            unit = replace(common, category=categories[name], sequence=name)
            if isinstance(video, Exception):
                self.findings.broken[unit.video] = source.root
                self.failures.append(Failure.of(unit, video))
                continue
            lessons = folds[name].lessons if name in folds else {}
            seen = set(lessons.get(name, ()))
            scored = [number for number in video.chosen if number not in seen] if seen else video.chosen
            if not scored:
                log.warning(f"{name} has no scored frame within frames={selection}, and is left out.")
                continue
            unit = replace(unit, data_digest=video.data_digest, location=video.location)
            if video.footage_digest in learned_from:
                unit = replace(unit, supervision="same videos")
            taught = [(opened[other], frames) for other, frames in lessons.items()] if request.method.learns else []
            try:
                task = self._task(request, unit, video, scored, located.get(name), taught)  # type: ignore[arg-type]
            except Exception as error:
                self.findings.failed.append(unit)
                self.failures.append(Failure.of(unit, error))
                continue
            showing = self._showings.setdefault((id(video), unit.selection), _Showing(source, video, scored))
            showing.tasks[task.key], self.findings.planned[task.key] = task, task.unit

    def _common_to_units(self, request: Request, selection: str) -> Unit:
        """All that a request's units share. Their videos are left blank."""
        method, source, masks = request.method, request.dataset, request.masks
        if id(method) not in self._identities:
            self._identities[id(method)] = self._identify(method)
        identity = self._identities[id(method)]
        split = request.split if method.learns else None
        return Unit(
            dataset=source.name,
            variant=source.variant,
            category="",
            sequence="",
            algorithm=method.name,
            label=f"{method.label} {split.label if split else ''}".strip(),
            origin=masks.origin if masks else identity.origin,
            source="masks" if masks else "run",
            seed=None if masks else checked("seed", request.seed, Seed),
            selection=selection,
            settings=method.settings | ({"masks": str(masks.root), "pattern": masks.pattern} if masks else {}),
            changed=list(method.changed),
            data_digest="",
            input_digest=identity.input_digest,
            code=identity.code,
            supervision=masks.supervision if masks else split.supervision if split else "none",
            pooled=method.pooled,
            files=identity.files,
            request=settings_of(source, method, request.frames, request.split, masks),
        )

    def _task(
        self,
        request: Request,
        unit: Unit,
        video: OpenVideo,
        scored: list[int],
        masks_folder: Path | None,
        lessons: list[tuple[OpenVideo, list[int]]],
    ) -> Task:
        method, inputs = request.method, list[object]()
        if request.masks and masks_folder:
            pictures = request.masks.open(masks_folder, scored, video.sequence.footage)
            inputs += files_digest(pictures.images.files()), pictures.labels, pictures.turn, request.masks.looks_ahead
            settings = {"pictures": pictures, "looked_ahead": request.masks.looks_ahead}
            method = replace(method, model=replace(method.model, settings=settings))
        inputs += sorted((other.data_digest, digest(frames)) for other, frames in lessons)
        unit = replace(unit, input_digest=digest([unit.input_digest, inputs])) if inputs else unit
        task = Task(unit.key, unit, method)
        if lessons:
            self._lessons[task.key] = lessons
        return task

    def work(self, workers: int) -> list[Work]:
        """For the units that the store lacks, longest first. Stale results are set aside."""
        stored = bring_up_to_date(Store(self.output), self.findings)
        plain: list[Job] = []
        folds: dict[tuple[object, ...], list[Job]] = defaultdict(list)
        for showing in self._showings.values():
            tasks, video = self._missing(showing, stored), showing.video
            if not tasks:
                continue
            try:
                video.sequence.describe()  # settles every reading here, once for all workers
                pixels = video.sequence.truth.read(showing.scored[0]).size
            except Exception as error:
                self.failures += [Failure.of(task.unit, error) for task in tasks]
                continue
            job = Job(video.sequence, showing.source.protocol, showing.scored, [], pixels, self.output)
            if passes := shared_passes([task for task in tasks if task.key not in self._lessons]):
                plain.append(replace(job, passes=passes))
            fitted: dict[tuple[object, ...], list[Task]] = defaultdict(list)
            for task in (task for task in tasks if task.key in self._lessons):
                # The constructor is called before `fit`, so videos of two frame rates cannot share one that takes it.
                rate = video.sequence.frame_rate if "frame_rate" in parameters_of(task.method.target) else None
                lessons = [(id(other), id(frames)) for other, frames in self._lessons[task.key]]
                fitted[model_of(task), rate, *lessons].append(task)
            for fitting, sharers in fitted.items():
                folds[fitting].append(replace(job, passes=[sharers]))
        works: list[Work] = [*packed(plain, workers)]
        for jobs in folds.values():
            works.append(Fold([(v.sequence, frames) for v, frames in self._lessons[jobs[0].tasks[0].key]], jobs))
        return sorted(works, key=lambda work: -work.work)

    def _missing(self, showing: _Showing, stored: dict[str, Unit]) -> list[Task]:
        found = []
        for task in showing.tasks.values():
            if self.save_masks:
                folder = saved_masks.folder_for(self.output, task.unit, self.units, stored)
                task = replace(task, masks_folder=folder)
                if not saved_masks.are_whole(folder, task.key, len(showing.video.sequence.footage.numbers)):
                    (folder / f".{task.key}").unlink(missing_ok=True)
                    found.append(task)
                    continue
            if task.key not in stored:
                found.append(task)
        return found


def _selection(request: Request, opened: dict[str, OpenVideo | Exception]) -> str:
    """The frames that are scored, in words, if they are not the protocol's."""
    videos = [video for video in opened.values() if isinstance(video, OpenVideo)]
    is_whole = len(videos) == len(opened) and all(len(v.chosen) == len(v.sequence.truth.numbers) for v in videos)
    chosen = "" if is_whole or request.frames is None else str(request.frames)
    if len(videos) == len(opened) and not any(video.chosen for video in videos):
        scored = format_ranges(videos[0].sequence.truth.numbers)[:80]
        raise BgbenchError(f"frames={chosen} holds no scored frame. Those of {videos[0].sequence.name} are {scored}.")
    return ", ".join(filter(None, (chosen, request.split.selection if request.split else "")))
