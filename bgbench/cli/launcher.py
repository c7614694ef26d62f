"""Any of Hydra's launcher plug-ins as an engine. Its jobs are ours, so they still share their decoding."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, open_dict

from bgbench.cli.overrides import literal, quoted
from bgbench.errors import BgbenchError
from bgbench.runs.job import Failure, Progress, Work
from bgbench.runs.parcels import Parcel, parcels_for
from bgbench.runs.slurm import largest_array

_WIDTH = 16  # where the launcher does not say how many jobs it runs at once
_QUIET = "hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.output_subdir=null"


def _open(parcels: list[Parcel], config: DictConfig) -> None:
    parcels[config.parcel]()


@dataclass(frozen=True)
class Launcher:
    loader: ConfigLoader
    settings: dict[str, Any]  # of `hydra.launcher`
    threads: int

    is_local = False

    @property
    def width(self) -> int:
        return workers if (workers := self.settings.get("n_jobs") or 0) > 0 else _WIDTH

    def run(self, works: list[Work], progress: Progress) -> list[Failure]:
        with parcels_for(works[0].output, "launcher", self.threads) as wrap:
            parcels = list(map(wrap, works))
            folder = literal(str(parcels[0].path.parent))
            config = self.loader.load_configuration(
                None, [*_QUIET, f"hydra.sweep.dir={quoted(folder)}"], RunMode.MULTIRUN
            )
            with open_dict(config):
                config.hydra.launcher = self.settings
            try:
                launcher = Plugins.instance().instantiate_launcher(
                    HydraContext(self.loader, Callbacks(config)), partial(_open, parcels), config
                )
                jobs = [[f"+parcel={index}"] for index in range(len(parcels))]
                size = largest_array() if self.settings["_target_"].endswith("SlurmLauncher") else len(jobs)
                for start in range(0, len(jobs), size):
                    for finished in launcher.launch(jobs[start : start + size], initial_job_idx=start):
                        _ = finished.return_value  # raises what the job raised
            except Exception as error:
                raise BgbenchError(
                    f"The launcher failed ({type(error).__name__}: {' '.join(str(error).split())[:600]}). "
                    "Units that had finished are stored."
                ) from error
            return [failure for parcel in parcels for failure in parcel.failures()]
