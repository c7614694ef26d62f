"""Searches for an algorithm's best settings, and says how well they carry over to an unseen video.

The first half of the trials is drawn without looking at any score. Only those are candidates in the
leave-one-video-out score: later trials are proposed from all videos' scores, and would leak the held-out one.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import pandas as pd
import yaml

from bgbench.algorithms.registry import Method, resolve_method
from bgbench.datasets.registry import Source
from bgbench.errors import BgbenchError, import_extra
from bgbench.frames.selection import Selection
from bgbench.runs.job import Engine
from bgbench.runs.plan import Request
from bgbench.runs.splits import Split
from bgbench.runs.sweep import run_requests
from bgbench.scoring.contest import Contest, contest_name
from bgbench.scoring.formats import write_tables
from bgbench.scoring.metrics import metric_named
from bgbench.scoring.standings import rank_table
from bgbench.scoring.table import Table
from bgbench.settings.parameters import Seed, Within, checked, spelt_out
from bgbench.storage.outputs import OutputFolder, table_files

TUNED, TUNED_PER_SEQUENCE, HELD_OUT = "tuned on test", "tuned on test per sequence", "leave one video out"
_BATCH = 8  # fixed, so that a search does not depend on the number of workers


class Interval(NamedTuple):
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Search:
    """What to tune, on what, and for how long."""

    dataset: Source
    algorithm: str | type
    settings: dict[str, Any]  # that stay fixed
    space: dict[str, Interval | list[Any]]  # by parameter: a range, or the values to choose among
    trials: int = 32
    per_sequence: bool = False
    seed: int = 0
    frames: Selection | None = None
    metric: str | None = None
    split: Split | None = None
    entry: dict[str, Any] | None = None  # the algorithm's YAML, if it is the user's own
    own_parts: dict[str, Any] | None = None  # as for `resolve_method`

    def method(self, trial: dict[str, Any]) -> Method:
        return resolve_method(self.algorithm, self.settings | trial, self.entry, self.own_parts)

    def request(self, method: Method, videos: list[str]) -> Request:
        return Request(replace(self.dataset, wanted=tuple(videos)), method, self.seed, self.frames, self.split)


class _Tuner:
    """Keeps a study for each group of videos that shares a setting."""

    def __init__(self, search: Search, output: OutputFolder, engine: Engine) -> None:
        self.search, self.output, self.engine = search, output, engine
        self.optuna = import_extra("optuna", "tune")
        self.optuna.logging.set_verbosity(self.optuna.logging.ERROR)
        self.sign = -1 if metric_named(search.metric or search.dataset.protocol.metric).lower_is_better else 1
        self.space = {name: self._distribution(name, values) for name, values in search.space.items()}
        self.videos = list(search.dataset.present())
        self.trials: dict[str, dict[str, Any]] = {}  # by label
        self.scores = pd.DataFrame()

    def _distribution(self, name: str, values: Interval | list[Any]) -> Any:
        kinds = self.optuna.distributions
        if not isinstance(values, Interval):
            for value in values:
                self.search.method({name: value})
            return kinds.CategoricalDistribution(values)
        whole = type(self.search.method({}).settings.get(name)) is int and not (values.low % 1 or values.high % 1)
        ends = [int(end) if whole else end for end in values[:2]]
        for end in ends:
            self.search.method({name: end})
        if ends[0] >= ends[1] or (values.log and ends[0] <= 0):
            raise BgbenchError(f"The range of {name} must run upwards, and above 0 if it is logarithmic.")
        return (kinds.IntDistribution if whole else kinds.FloatDistribution)(*ends, log=values.log)

    def draw(self, study: Any) -> dict[str, Any]:
        def short(name: str, value: Any) -> Any:
            limits = self.search.space[name]
            if isinstance(limits, Interval) and isinstance(value, float):
                return float(min(max(float(f"{value:.3g}"), limits.low), limits.high))
            return value

        return {name: short(name, value) for name, value in study.ask(self.space).params.items()}

    def run(self, batch: list[tuple[dict[str, Any], list[str]]]) -> None:
        methods = [self.search.method(trial) for trial, _ in batch]
        self.trials |= {method.label: trial for method, (trial, _) in zip(methods, batch, strict=True)}
        requests = [self.search.request(method, videos) for method, (_, videos) in zip(methods, batch, strict=True)]
        outcome = run_requests(requests, self.output, self.engine)
        outcome.raise_failures()
        self.scores = pd.concat([self.scores, outcome.own_scores]).drop_duplicates("key")

    def merit(self, videos: list[str], labels: list[str] | None = None) -> pd.Series:
        """Each trial's score over `videos`, the higher the better. Earlier trials come first, and win ties."""
        contest = Contest("", self.search.dataset.protocol, self.scores[self.scores["sequence"].isin(videos)])
        complete = contest.finished().all(axis=1)
        overall = self.sign * contest.overall(contest.by_video(self.search.metric), self.search.metric)
        return overall[[label for label in labels or self.trials if complete.get(label, False)]].fillna(-math.inf)

    def propose(self, videos: list[str], count: int, round_number: int) -> list[dict[str, Any]]:
        seed = (self.search.seed + round_number) % 2**32
        sampler = self.optuna.samplers.TPESampler(seed=seed, n_startup_trials=0, constant_liar=True)
        study = self.optuna.create_study(direction="maximize", sampler=sampler)
        for label, value in self.merit(videos).items():
            if trial := self.trials[label]:
                study.add_trial(self.optuna.trial.create_trial(params=trial, distributions=self.space, value=value))
        return [self.draw(study) for _ in range(count)]


def tune(search: Search, output: OutputFolder, engine: Engine) -> Table:
    """Stores the default, tuned and held-out rows in `output`, and the trials in `output/tuning`."""
    trials = checked("trials", search.trials, Annotated[int, Within(1, 100_000)])
    checked("per_sequence", search.per_sequence, bool)
    checked("seed", search.seed, Seed)
    if not search.space:
        raise BgbenchError("Nothing to tune. Give a range, such as 'algorithm.NAME=interval(0.1,0.9)'.")
    if search.method({}).learns and search.split and search.split.parts_videos:
        raise BgbenchError(
            "tune chooses settings video by video, which folds of videos do not allow. Use split=frames."
        )
    tuner = _Tuner(search, OutputFolder(output.path / "tuning"), engine)
    if search.dataset.root:
        output.refuse_inside(search.dataset.root)
    output.claim("tuning", "tuned.yaml", *table_files("tuned"))

    blind = tuner.optuna.create_study(sampler=tuner.optuna.samplers.RandomSampler(search.seed))
    first = [{}, *(tuner.draw(blind) for _ in range(trials // 2))]
    tuner.run([(trial, tuner.videos) for trial in first])
    blind_labels, videos = list(tuner.trials), list(tuner.scores["sequence"].unique())
    groups = [[video] for video in videos] if search.per_sequence else [videos]
    for done in range(len(first), trials, _BATCH):
        tuner.run(
            [(trial, group) for group in groups for trial in tuner.propose(group, min(_BATCH, trials - done), done)]
        )

    def best(judges: list[str], labels: list[str] | None = None) -> dict[str, Any]:
        return tuner.trials[tuner.merit(judges, labels).idxmax()]

    chosen = {TUNED_PER_SEQUENCE if search.per_sequence else TUNED: {v: best(group) for group in groups for v in group}}
    if len(videos) > 1:
        chosen[HELD_OUT] = {video: best([v for v in videos if v != video], blind_labels) for video in videos}
    base = search.method({})
    requests = [search.request(base, videos)] + [
        search.request(replace(search.method(trial), name=f"{base.label} ({how})", changed={}, pooled=True), [video])
        for how, per_video in chosen.items()
        for video, trial in per_video.items()
    ]
    outcome = run_requests(requests, output, engine)
    outcome.raise_failures()
    scores = outcome.own_scores
    name = contest_name(search.dataset.name, search.dataset.variant, scores["selection"].max())
    table = rank_table(Contest(name, search.dataset.protocol, scores), search.metric)
    winners = next(iter(chosen.values()))
    table.notes += [
        f"Tuned on test: the best of {trials} trials, chosen on the very frames that it is scored on, so optimistic.",
        f"Leave one video out: each video takes the best of {len(blind_labels)} blind trials on the other videos."
        if len(videos) > 1
        else "There is no leave-one-video-out score: that needs two videos or more.",
    ]
    for group in groups:
        setting = spelt_out(winners[group[0]]) or "the defaults"
        table.notes.append(f"Best for {group[0] if search.per_sequence else 'all'}: {setting}")
    write_tables(output, "tuned", [table])
    settings = {video: dict(trial) for video, trial in winners.items()} if search.per_sequence else winners[videos[0]]
    output.write("tuned.yaml", yaml.safe_dump(settings, allow_unicode=True))
    return table
