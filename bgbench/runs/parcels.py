"""Work that reaches its worker through the output folder, as on a batch cluster."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import cloudpickle

from bgbench.runs.execute import Conditions, run_work
from bgbench.runs.job import Failure, Work
from bgbench.storage.outputs import OutputFolder, atomic_write


@dataclass(frozen=True)
class Parcel:
    """Call it in the worker. It may be called again after an interruption, and then does what is left."""

    path: Path
    conditions: Conditions

    def __call__(self) -> None:
        if self.conditions.import_from not in sys.path:
            sys.path.append(str(self.conditions.import_from))
        work: Work = pickle.loads(self.path.read_bytes())
        # Passes that run side by side all end at the last moment. One at a time, each attempt keeps some.
        parts = work.apart() if int(os.environ.get("SLURM_RESTART_COUNT", 0)) else [work]
        failures = [failure for part in parts for failure in run_work(part, self.conditions)]
        with atomic_write(self._receipt) as file:
            pickle.dump(failures, file)

    def checkpoint(self) -> Any:
        """Submitit requeues a job after its time-out only if it has this."""
        import submitit

        return submitit.helpers.DelayedSubmission(self)

    @property
    def _receipt(self) -> Path:
        return self.path.with_suffix(".done")

    def failures(self) -> list[Failure]:
        """Raises FileNotFoundError if the worker did not get to the end."""
        list(self.path.parent.iterdir())  # which makes a network disk look again
        return pickle.loads(self._receipt.read_bytes())


@contextmanager
def parcels_for(output: Path, subfolder: str, threads: int) -> Iterator[Callable[[Work], Parcel]]:
    """Yields a function that wraps work. Its files lie under `output/subfolder` until the context ends."""
    OutputFolder(output).claim(subfolder)
    (output / subfolder).mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="work-", dir=output / subfolder, ignore_cleanup_errors=True) as folder:

        def wrap(work: Work) -> Parcel:
            (path := Path(folder, f"{uuid4().hex}.pickle")).write_bytes(cloudpickle.dumps(work))
            return Parcel(path, Conditions(threads, import_from=str(Path.cwd())))

        yield wrap
