"""The engine for a Dask cluster. Workers need bgbench, and the data and output folders at the same paths."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from uuid import uuid4

from bgbench.errors import BgbenchError, import_extra
from bgbench.runs.execute import Conditions, run_work
from bgbench.runs.gathering import gather
from bgbench.runs.job import Failure, Progress, Work
from bgbench.settings.parameters import Within


@dataclass(frozen=True)
class Dask:
    address: str | None
    width: Annotated[int, Within(1)]
    threads: Annotated[int, Within(1, 256)]
    timeout: Annotated[float, Within(0.1)]

    is_local = False

    def __post_init__(self) -> None:
        if not self.address:
            raise BgbenchError("engine=dask needs a scheduler: add engine.address=tcp://HOST:8786.")
        import_extra("distributed", "dask")

    def run(self, works: list[Work], progress: Progress) -> list[Failure]:
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(self.address, timeout=self.timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BgbenchError(
                f"No Dask scheduler answers at {self.address}. Start one, or correct engine.address."
            ) from error

        conditions = Conditions(self.threads, import_from=str(Path.cwd()))

        def submit(works: list[Work]) -> list[Any]:
            # Bound into the function, so that Dask does not search a job's thousands of paths for futures.
            return [client.submit(partial(run_work, work, conditions), key=f"bgbench-{uuid4().hex}") for work in works]

        with client:
            try:
                client.wait_for_workers(1, timeout=max(self.timeout, 600))
            except TimeoutError as error:
                raise BgbenchError(f"The Dask scheduler at {self.address} has no workers. Start some.") from error
            return gather(works, submit, progress)
