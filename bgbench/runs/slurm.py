"""The engine for Slurm, through submitit. Nodes need bgbench, and the data and output folders at the same paths."""

import getpass
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from bgbench.errors import BgbenchError, import_extra
from bgbench.runs.gathering import Pending, gather
from bgbench.runs.job import Failure, Progress, Work
from bgbench.runs.parcels import Parcel, parcels_for
from bgbench.settings.parameters import Within

_FOLDER = "slurm"
_LONGEST_PAUSE = 30  # seconds between looks at the queue, which is shared by a whole cluster


class _Queue:
    """The user's jobs that are waiting or running. Unlike submitit's `sacct`, it needs no accounting."""

    def __init__(self) -> None:
        self._started, self._next_look = time.monotonic(), 0.0
        self._ids: set[str] = set()

    def add(self, job_id: str) -> None:
        self._ids.add(job_id)

    def __contains__(self, job_id: str) -> bool:
        if (now := time.monotonic()) >= self._next_look:
            words = ["squeue", "--noheader", "--array", "--all", "--format=%i", f"--user={getpass.getuser()}"]
            listed = subprocess.run(words, capture_output=True, text=True, check=False)
            if listed.returncode == 0:  # a controller that does not answer has not lost the jobs
                self._ids = set(listed.stdout.split())
            self._next_look = now + min(1 + (now - self._started) / 20, _LONGEST_PAUSE)
        return job_id in self._ids


@dataclass(frozen=True)
class _Submitted:
    job: Any
    parcel: Parcel
    queue: _Queue | None  # None without a real Slurm

    def done(self) -> bool:
        """Not before it has left the queue, since a job that has ended may have been requeued."""
        return self.job.done() if self.queue is None else self.job.job_id not in self.queue

    def result(self) -> list[Failure]:
        try:
            return self.parcel.failures()
        except FileNotFoundError:
            raise ChildProcessError(f"Job {self.job.job_id} ended early. Its log:\n{self.job.stderr()}") from None

    def cancel(self) -> None:
        self.job.cancel(check=False)


def largest_array() -> int:
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True, check=False)
    match = re.search(r"^MaxArraySize\s*=\s*(\d+)", shown.stdout, re.MULTILINE)
    return max(int(match[1]), 1) if match else 1000


@dataclass(frozen=True)
class Slurm:
    cluster: Literal["slurm", "local"]
    width: Annotated[int, Within(1)]
    threads: Annotated[int, Within(1, 256)]
    partition: str | None
    timeout_min: Annotated[int, Within(1)]
    mem_gb: Annotated[int, Within(1)]
    parameters: dict[str, Any]
    timeouts: Annotated[int, Within(0)] = 3

    is_local = False

    def __post_init__(self) -> None:
        import_extra("submitit", "slurm")
        if self.cluster == "slurm" and not shutil.which("sbatch"):
            raise BgbenchError(
                "engine=slurm needs sbatch on the PATH. To try it without Slurm, add engine.cluster=local."
            )

    def run(self, works: list[Work], progress: Progress) -> list[Failure]:
        submitit, output = import_extra("submitit", "slurm"), works[0].output
        with parcels_for(output, _FOLDER, self.threads) as wrap:
            limit = {f"{self.cluster}_max_num_timeout": self.timeouts}
            executor = submitit.AutoExecutor(output / _FOLDER, cluster=self.cluster, **limit)
            executor.update_parameters(
                name="bgbench",
                timeout_min=self.timeout_min,
                mem_gb=self.mem_gb,
                cpus_per_task=self.threads,
                slurm_partition=self.partition,
                slurm_signal_delay_s=min(90, 15 * self.timeout_min),  # before the limit, to requeue in
                slurm_additional_parameters=self.parameters,
            )
            return gather(works, self._submitter(executor, wrap, submitit), progress)

    def _submitter(
        self, executor: Any, wrap: Callable[[Work], Parcel], submitit: Any
    ) -> Callable[[list[Work]], list[Pending]]:
        queue, size = (_Queue(), largest_array()) if self.cluster == "slurm" else (None, 10**9)

        def submit(works: list[Work]) -> list[Pending]:
            submitted: list[Pending] = []
            arrays = [list(map(wrap, works[start : start + size])) for start in range(0, len(works), size)]
            try:
                for parcels in arrays:
                    executor.update_parameters(slurm_array_parallelism=max(self.width * len(parcels) // len(works), 1))
                    for job, parcel in zip(executor.submit_array(parcels), parcels, strict=True):
                        submitted.append(_Submitted(job, parcel, queue))
                        if queue is not None:
                            queue.add(job.job_id)
            except BaseException as error:
                for pending in submitted:
                    pending.cancel()
                if isinstance(error, submitit.core.utils.FailedJobError | submitit.core.utils.FailedSubmissionError):
                    raise BgbenchError(
                        f"Slurm refused the jobs: {' '.join(str(error).split())} "
                        "See engine.partition, engine.mem_gb, engine.timeout_min and engine.parameters."
                    ) from error
                raise
            return submitted

        return submit
