"""Engines for many machines. Workers need bgbench, and the data and output folders at the same paths."""

import shutil
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from bgbench.errors import BgbenchError, import_extra
from bgbench.runs.execute import Conditions, run_work
from bgbench.runs.job import Failure, Progress, Work, after_a_crash
from bgbench.settings.parameters import Within
from bgbench.storage.outputs import OutputFolder


class _Cluster:
    """Submits jobs and gathers them. A job whose worker died is tried once more, a pass at a time."""

    threads: int
    is_local = False

    def gather(self, jobs: list[Work], submit: Any, progress: Progress) -> list[Failure]:
        conditions = Conditions(self.threads, import_from=str(Path.cwd()))
        failures: list[Failure] = []
        running = list(zip(jobs, submit(jobs, conditions), strict=True))
        total = sum(job.work for job in jobs)
        try:
            while running:
                time.sleep(0.1)
                for job, future in [pair for pair in running if pair[1].done()]:
                    running = [pair for pair in running if pair[1] is not future]
                    try:
                        failures += future.result()
                    except Exception as error:
                        again, lost = after_a_crash(job, error)
                        running += zip(again, submit(again, conditions) if again else [], strict=True)
                        failures += lost
                progress(1 - sum(job.work for job, _ in running) / total)
        finally:
            for _, future in running:
                future.cancel()
        return failures


@dataclass(frozen=True)
class Dask(_Cluster):
    address: str | None
    width: Annotated[int, Within(1)]
    threads: Annotated[int, Within(1, 256)]
    timeout: Annotated[float, Within(0.1)]

    def __post_init__(self) -> None:
        if not self.address:
            raise BgbenchError("engine=dask needs a scheduler: add engine.address=tcp://HOST:8786.")
        import_extra("distributed", "dask")

    def run(self, jobs: list[Work], progress: Progress) -> list[Failure]:
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(self.address, timeout=self.timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BgbenchError(
                f"No Dask scheduler answers at {self.address}. Start one, or correct engine.address."
            ) from error

        def submit(jobs: list[Work], conditions: Conditions) -> list[Any]:
            # Bound into the function, so that Dask does not search a job's thousands of paths for futures.
            return [client.submit(partial(run_work, job, conditions), key=f"bgbench-{uuid4().hex}") for job in jobs]

        with client:
            try:
                client.wait_for_workers(1, timeout=max(self.timeout, 600))
            except TimeoutError as error:
                raise BgbenchError(f"The Dask scheduler at {self.address} has no workers. Start some.") from error
            return self.gather(jobs, submit, progress)


@dataclass(frozen=True)
class Slurm(_Cluster):
    cluster: Literal["slurm", "local"]
    width: Annotated[int, Within(1)]
    threads: Annotated[int, Within(1, 256)]
    partition: str | None
    timeout_min: Annotated[int, Within(1)]
    mem_gb: Annotated[int, Within(1)]
    parameters: dict[str, Any]

    def __post_init__(self) -> None:
        import_extra("submitit", "slurm")
        if self.cluster == "slurm" and not shutil.which("sbatch"):
            raise BgbenchError(
                "engine=slurm needs sbatch on the PATH. To try it without Slurm, add engine.cluster=local."
            )

    def run(self, jobs: list[Work], progress: Progress) -> list[Failure]:
        output = OutputFolder(jobs[0].output)
        output.claim("slurm")
        executor = import_extra("submitit", "slurm").AutoExecutor(output.path / "slurm", cluster=self.cluster)
        executor.update_parameters(
            name="bgbench",
            timeout_min=self.timeout_min,
            mem_gb=self.mem_gb,
            cpus_per_task=self.threads,
            slurm_partition=self.partition,
            slurm_array_parallelism=self.width,
            slurm_additional_parameters=self.parameters,
        )

        def submit(jobs: list[Work], conditions: Conditions) -> list[Any]:
            return executor.map_array(run_work, jobs, [conditions] * len(jobs))

        return self.gather(jobs, submit, progress)
