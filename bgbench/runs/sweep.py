"""Runs a list of requests from plan to `scores.csv`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bgbench.errors import BgbenchError
from bgbench.protocol import Protocol
from bgbench.report.progress import progress_bar
from bgbench.results import store
from bgbench.results.failures import Failed, stored_failures, update_failures
from bgbench.results.store import Record, Store
from bgbench.runs import saved_masks
from bgbench.runs.job import Engine, Failure
from bgbench.runs.plan import Plan, Request
from bgbench.settings import catalog
from bgbench.settings.words import counted
from bgbench.storage.outputs import OutputFolder

if TYPE_CHECKING:
    import pandas as pd

    from bgbench.scoring.contest import Contest

SCORES, LOG = "scores.csv", "failures.log"
_MOST_CAUSES = 10  # in one message


@dataclass(frozen=True)
class Outcome:
    """What a run leaves behind."""

    output: OutputFolder
    records: list[Record]  # all that the store holds
    keys: set[str]  # of the units that were asked for
    computed: int
    failures: list[Failure]
    protocols: dict[str, Protocol]
    stored: "pd.DataFrame"  # the scores of `records`

    @property
    def scores(self) -> "pd.DataFrame":
        return self.stored[self.stored["key"].isin(self.keys)].reset_index(drop=True)

    @property
    def own_scores(self) -> "pd.DataFrame":
        """As `scores`, under labels that need not set them apart from the rest of the store."""
        from bgbench.results.scores import scores_of

        return scores_of([record for record in self.records if record.key in self.keys])

    def contests(self, with_rivals: bool = False) -> list["Contest"]:
        """The units that were asked for, failed ones too. Rivals are other stored methods on the same videos."""
        from bgbench.results.scores import scores_of
        from bgbench.scoring.contest import contests

        asked = [record for record in self.records if record.key in self.keys]
        if not asked:
            return []
        failed = [failure.unit for failure in self.failures]
        videos = {(unit.video, place) for unit in (*failed, *(r.unit for r in asked)) for place in (unit.location, "")}
        shown = [r for r in self.records if (r.unit.video, r.unit.location) in videos] if with_rivals else asked
        if with_rivals:
            stored = (failure.unit for failure in stored_failures(Store(self.output.path)))
            failed = [unit for unit in stored if (unit.video, unit.location) in videos]
        found = contests(scores_of(shown, failed), self.protocols)
        return [contest for contest in found if contest.scores["key"].isin(self.keys).any()]

    def complaint(self) -> str:
        """Each cause of failure once, with the units that it struck."""
        struck = defaultdict(list)
        for failure in self.failures:
            struck[failure.message].append(f"{failure.unit.label} on {failure.unit.sequence}")
        lines = []
        for message, (first, *others) in struck.items():
            units = f"{first} (and {len(others)} more)" if others else first
            lines.append(f"{units} failed: {message}")
        if len(lines) > _MOST_CAUSES:
            lines[_MOST_CAUSES:] = [f"... and {len(lines) - _MOST_CAUSES} more causes."]
        return "\n".join(lines)

    def raise_failures(self) -> None:
        """Raise `BgbenchError` if any unit failed."""
        if self.failures:
            raise BgbenchError(f"{self.complaint()}\nDetails are in {self.output.path / LOG}.")


def resolve_engine(name: str = "local", overrides: Mapping[str, Any] | None = None) -> Engine:
    """The engine of this `name`, with `overrides` of its settings."""
    return catalog.build("engine", name, overrides)


def run_requests(
    requests: Iterable[Request],
    output: OutputFolder,
    engine: Engine | None = None,
    save_masks: bool = False,
    also_claim: Iterable[str] = (),
    on_start: Callable[[], object] = lambda: None,
    metric: str | None = None,
) -> Outcome:
    """Compute what the store lacks, and write `scores.csv` and `failures.log`.

    Args:
        requests: What to run.
        output: Where the store is.
        engine: By default this machine.
        save_masks: Also write every mask.
        also_claim: Names of other files that the caller will write there.
        on_start: Is called once the requests are known to be sound.
        metric: By which the caller will rank, and so the report too. By default each dataset's own.
    """
    requests, engine = list(requests), engine or resolve_engine()
    for root in {request.dataset.root for request in requests if request.dataset.root}:
        output.refuse_inside(root)
    for method in {id(request.method): request.method for request in requests}.values():
        method.check(engine.is_local)
    plan = Plan(requests, output.path, save_masks)
    output.claim(store.FOLDER, SCORES, LOG, *also_claim)
    if save_masks:
        output.claim(saved_masks.FOLDER)
    on_start()
    jobs = plan.work(engine.width)
    failures = list(plan.failures)
    tasks = [task for job in jobs for task in job.tasks]
    if jobs:
        with progress_bar(counted(len(tasks), "unit")) as progress:
            failures += engine.run(jobs, progress)

    # Imported late: workers need not wait for pandas.
    from bgbench.results.scores import protocols_of, scores_of
    from bgbench.scoring.formats import frame_to_csv

    results = Store(output.path)
    failed = {failure.unit.place for failure in failures}
    lost = f"Its result did not arrive in {results.folder}. Every worker must see that folder at that path."
    failures += [Failure(t.unit, lost) for t in tasks if t.unit.place not in failed and not results.has(t.key)]
    update_failures(results, plan.findings, (Failed(failure.unit, failure.message) for failure in failures))
    results.note_metric(metric)
    while True:  # until no concurrent run has added a unit that our scores.csv would hide
        listing = set(results.folder.glob("[!.]*.npz"))
        records = results.records()
        stored = scores_of(records)
        output.write(SCORES, frame_to_csv(stored))
        if listing == set(results.folder.glob("[!.]*.npz")):
            break
    if failures:
        entries = (
            f"{f.unit.label} on {f.unit.sequence}, seed {f.unit.seed}: {f.message}\n{f.details}" for f in failures
        )
        output.write(LOG, "\n".join(entries))
    else:
        (output.path / LOG).unlink(missing_ok=True)
    protocols = protocols_of(records) | {request.dataset.name: request.dataset.protocol for request in requests}
    return Outcome(output, records, set(plan.units), len(tasks), failures, protocols, stored)
