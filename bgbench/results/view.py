"""An output folder, opened for analysis."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bgbench.errors import BgbenchError, unknown
from bgbench.frames.images import decode
from bgbench.results.failures import stored_failures
from bgbench.results.scores import protocols_of, scores_of, stored_records
from bgbench.results.store import Store
from bgbench.results.units import Unit
from bgbench.scoring.ablation import ablation_table
from bgbench.scoring.comparison import Difference, paired_difference, significance_table
from bgbench.scoring.contest import Contest, contests
from bgbench.scoring.counts import Counts
from bgbench.scoring.metrics import f_measure, ratio
from bgbench.scoring.standings import tables_of
from bgbench.scoring.table import Table
from bgbench.settings.parameters import changes


class Results:
    """An output folder, opened for analysis.

    Args:
        output: The folder that a run wrote.
        metric: The metric by which tables and plots rank. By default it is each dataset's own.

    Attributes:
        scores (pandas.DataFrame): A row for each stored unit, as `load_results` gives.
        records (dict): Each unit's stored record, by its key. A record's `facts` hold its totals and readings.
        failures (list): The units that failed, each with its `cause`.

    Raises:
        BgbenchError: If the folder holds no results.

    Examples:
        >>> results = bgbench.Results("results")
        >>> results.scores["label"].tolist()
        ['dpgmm', 'dpgmm threshold=0.1']
    """

    def __init__(self, output: str | Path = "results", metric: str | None = None) -> None:
        self._store, self._metric = Store(output), metric
        self.records = {record.key: record for record in stored_records(output)}
        self.scores = scores_of(list(self.records.values()))
        self.failures = stored_failures(self._store)

    @cached_property
    def contests(self) -> list[Contest]:
        records, failed = list(self.records.values()), [failure.unit for failure in self.failures]
        found = contests(scores_of(records, failed) if failed else self.scores, protocols_of(records))
        return [contest.ranked_by(self._metric) for contest in found if contest.scores["tp"].notna().any()]

    def contest(self, name: str | Contest | None = None) -> Contest:
        """The comparable scores on one dataset. The name may be left out if there is only one."""
        if isinstance(name, Contest):
            return name
        named = {contest.name: contest for contest in self.contests}
        if name is None and len(named) == 1:
            return self.contests[0]
        if name is None:
            raise BgbenchError(f"Say which of these is meant, with dataset=...: {'; '.join(named) or '(no results)'}.")
        if name not in named:
            raise unknown("dataset", name, named)
        return named[name]

    def tables(self, metric: str | None = None) -> list[Table]:
        """Rank the stored results, in the tables that the command line prints.

        Args:
            metric: The metric to use, in place of the one that these results rank by.

        Returns:
            One table or more for each set of scores that may be ranked together.

        Examples:
            >>> table = bgbench.Results("results").tables("recall")[0]
            >>> [row.label for row in table.rows]
            ['dpgmm', 'dpgmm threshold=0.1']
        """
        return [table for contest in self.contests for table in tables_of(contest, metric)]

    def compare(self, first: str, second: str, dataset: str | None = None, metric: str | None = None) -> Difference:
        """Measure how far one row scores above another, on the videos that both have.

        Args:
            first: The label of one row.
            second: The label of the other.
            dataset: The dataset's name, as its table's title gives it. It is needed only if the folder holds several.
            metric: The metric to use, in place of the one that these results rank by.

        Returns:
            An object with the `estimate`, its 95% `interval`, a `p_value`, the number of `videos`, and a `verdict` in
                words. With fewer than six videos, the interval and the p-value are None.

        Examples:
            >>> bgbench.Results("results").compare("dpgmm", "dpgmm threshold=0.1").verdict
            'too few videos for an interval (1; it needs 6)'
        """
        return paired_difference(self.contest(dataset), first, second, metric)

    def significance(self, method: str | None = None, dataset: str | None = None, metric: str | None = None) -> Table:
        """Test one row's lead over each of the others.

        Args:
            method: The row's label. By default it is the best row.
            dataset: The dataset's name, as its table's title gives it. It is needed only if the folder holds several.
            metric: The metric to use, in place of the one that these results rank by.

        Returns:
            A table of the differences, with bootstrap intervals, Wilcoxon's p-values and Holm's correction.

        Examples:
            >>> [row.label for row in bgbench.Results("results").significance("dpgmm").rows]
            ['dpgmm threshold=0.1']
        """
        return significance_table(self.contest(dataset).ranked_by(metric), method)

    def ablation(self, base: str, dataset: str | Contest | None = None, metric: str | None = None) -> Table:
        """Set an algorithm's variants beside one of its rows.

        Args:
            base: The label of the row to compare with.
            dataset: The dataset's name, as its table's title gives it. It is needed only if the folder holds several.
            metric: The metric to use, in place of the one that these results rank by.

        Returns:
            A table of the rows with the same algorithm, with the settings that each changes and what that costs.

        Examples:
            >>> "threshold" in bgbench.Results("results").ablation("dpgmm").markdown()
            True
        """
        contest = self.contest(dataset).ranked_by(metric)
        units = self.units(contest)
        if base not in units:
            raise unknown("method", base, units)
        kin = {label: unit for label, unit in units.items() if unit.algorithm == units[base].algorithm}
        swept = {name for unit in kin.values() for name in unit.changed}
        changed = {
            label: {name: value for name, value in changes(kin[base].settings, unit.settings).items() if name in swept}
            for label, unit in kin.items()
        }
        return ablation_table(contest, base, {label: settings for label, settings in changed.items() if settings})

    def units(self, contest: Contest) -> dict[str, Unit]:
        """One finished unit of each row, by label."""
        firsts = contest.scores[contest.scores["tp"].notna()].drop_duplicates("label")
        return {label: self.records[key].unit for label, key in zip(firsts["label"], firsts["key"], strict=True)}

    def _arrays(self, key: str) -> dict[str, np.ndarray]:
        if key not in self.records:
            raise BgbenchError(f"No stored unit has the key {key}. Take one from the 'key' column of the scores.")
        return self._store.arrays(key)

    def frames(self, key: str) -> pd.DataFrame:
        """Get one unit's counts for each scored frame.

        Args:
            key: The unit, from the `key` column of `scores`.

        Returns:
            A row for each frame, indexed by its number. `errors` is `fp + fn`.

        Examples:
            >>> results = bgbench.Results("results")
            >>> results.frames(results.scores["key"][0]).columns.tolist()
            ['tp', 'fp', 'fn', 'tn', 'shadow_fp', 'shadow', 'errors']
        """
        arrays = self._arrays(key)
        counts = pd.DataFrame(arrays["counts"], pd.Index(arrays["frame"], name="frame"), list(Counts._fields))
        return counts.assign(errors=counts["fp"] + counts["fn"])

    def curve(self, key: str) -> pd.DataFrame:
        """Get one unit's precision and recall at each threshold, before post-processing.

        Args:
            key: The unit, from the `key` column of `scores`.

        Returns:
            A row for each threshold on the probability of background. It is empty for a method without probabilities.

        Examples:
            >>> results = bgbench.Results("results")
            >>> results.curve(results.scores["key"][0]).columns.tolist()
            ['threshold', 'tp', 'fp', 'fn', 'precision', 'recall', 'f_measure']
        """
        arrays, facts = self._arrays(key), self.records[key].facts
        threshold, tp, fp = (arrays.get(name, np.zeros(0)) for name in ("threshold", "threshold_tp", "threshold_fp"))
        fn = facts["tp"] + facts["fn"] - tp
        metrics = {"precision": ratio(tp, tp + fp), "recall": ratio(tp, tp + fn), "f_measure": f_measure(tp, fp, fn)}
        return pd.DataFrame({"threshold": threshold, "tp": tp, "fp": fp, "fn": fn, **metrics})

    def packed_masks(self, key: str) -> dict[int, np.ndarray]:
        """As `masks`, but with eight pixels to a byte."""
        arrays = self._arrays(key)
        return dict(zip(arrays["mask_frame"].tolist(), arrays["mask"], strict=True))

    def picture(self, key: str, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Get the input and the truth of a frame whose mask was kept.

        Args:
            key: The unit, from the `key` column of `scores`.
            frame: One of the frame numbers that `masks` gives.

        Returns:
            The input as uint8 RGB, which may have been reduced, and the truth in the levels of `bgbench.labels`.
        """
        jpeg, truth = self._store.picture(self.records[key].unit, frame)
        return decode(jpeg), truth

    def masks(self, key: str) -> dict[int, np.ndarray]:
        """Get the masks that every unit keeps: those of its three worst frames, and of eight that all methods share.

        Args:
            key: The unit, from the `key` column of `scores`.

        Returns:
            Bool masks, by frame number.

        Examples:
            >>> results = bgbench.Results("results")
            >>> {mask.shape for mask in results.masks(results.scores["key"][0]).values()}
            {(72, 96)}
        """
        packed = self.packed_masks(key)
        shape = self.picture(key, next(iter(packed)))[1].shape
        return {frame: unpack(bits, shape) for frame, bits in packed.items()}

    def worst_shared_frames(self, keys: Iterable[str], count: int) -> list[int]:
        """Of the frames whose masks all of these units kept, those with the most errors in all."""
        keys = list(keys)
        shared = sorted(set.intersection(*(set(self.packed_masks(key)) for key in keys)))
        errors = pd.concat([self.frames(key)["errors"] for key in keys], axis=1).loc[shared].sum(axis=1)
        return errors.nlargest(count).index.tolist()


def unpack(bits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).view(bool)
