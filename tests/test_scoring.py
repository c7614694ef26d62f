import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from bgbench.algorithms.parts import evidence_map
from bgbench.protocol import Protocol
from bgbench.published import published_rows
from bgbench.scoring import formats
from bgbench.scoring.comparison import holm, paired_difference, seed_table, significance_table
from bgbench.scoring.contest import Contest
from bgbench.scoring.counts import Reference
from bgbench.scoring.grid import Column, Row
from bgbench.scoring.metrics import all_metrics, f_measure, mcc, mean_similarity
from bgbench.scoring.published import published_table
from bgbench.scoring.ranking import cdnet_ranking
from bgbench.scoring.standings import rank_table
from bgbench.scoring.table import Table
from bgbench.scoring.thresholds import ThresholdCounts

truths = arrays(np.uint8, (7, 19), elements=st.sampled_from([0, 50, 85, 170, 255]))
masks = arrays(bool, (7, 19))


def scores_from(rows):
    """From (label, category, sequence, tp, fp, fn, tn), and perhaps a seed."""
    scores = pd.DataFrame(
        [(*row, 0)[:8] for row in rows], columns=["label", "category", "sequence", "tp", "fp", "fn", "tn", "seed"]
    ).assign(algorithm="any", supervision="none", looks_ahead=False, outdated=False)
    counts = scores[["tp", "fp", "fn", "tn"]].to_numpy().T
    metrics = {
        name: metric.of_counts(*counts) if metric.of_counts else np.nan for name, metric in all_metrics().items()
    }
    return scores.assign(fps=np.nan, **metrics)


@given(truths, masks)
def test_counts_follow_the_official_rule_pixel_by_pixel(truth, mask):
    pixels = list(zip(truth.ravel().tolist(), mask.ravel().tolist(), strict=True))
    n = pixels.count
    background = [n((0, found)) + n((50, found)) for found in (True, False)]
    expected = (
        n((255, True)),
        background[0],
        n((255, False)),
        background[1],
        n((50, True)),
        n((50, True)) + n((50, False)),
    )
    assert Reference(truth).count(mask) == expected


@given(truths, st.integers(0, 1000))
def test_threshold_counts_are_those_of_thresholded_masks(truth, seed):
    evidence = evidence_map(7, 19)
    evidence[:] = np.random.default_rng(seed).normal(2, 6, evidence.shape)
    counts = ThresholdCounts()
    counts.add(evidence, truth)
    for threshold, tp, fp in list(zip(*counts.arrays().values(), strict=True))[::9]:
        assert Reference(truth).count(evidence[:, :19] < math.log(threshold / (1 - threshold)))[:2] == (tp, fp)


def test_mcc_is_pearsons_correlation_and_does_not_overflow():
    expected = stats.pearsonr(np.repeat([1, 0, 1, 0], [30, 10, 5, 55]), np.repeat([1, 1, 0, 0], [30, 10, 5, 55]))[0]
    assert mcc(*np.array([30, 10, 5, 55]) * 10**9) == pytest.approx(expected)


def test_undefined_and_zero_scores():
    assert math.isnan(f_measure(0, 7, 0)) and f_measure(0, 0, 7) == 0
    assert mean_similarity(*np.array([[1, 1, 0], [0, 0, 0], [0, 0, 9]]).T) == 0.25
    contest = Contest("d", Protocol(), scores_from([("m", "c", "empty", 0, 7, 0, 9), ("m", "c", "full", 1, 0, 0, 9)]))
    table = rank_table(contest)
    assert table.cells() == [["n/a", "1.000", "1.000"]] and "Means leave it out" in table.all_notes()[0]


def test_missing_everything_does_not_escape_the_mean():
    ranking = cdnet_ranking(scores_from([("m", "c", "a", 0, 0, 5, 9), ("m", "c", "b", 5, 0, 0, 9)]))
    assert ranking.loc["m", ["precision", "f_measure", "mcc"]].tolist() == [0.5, 0.5, 0.5]


@pytest.mark.parametrize("name", ["sabs", "star"])
def test_every_printed_rank_is_reproduced(name):
    table = published_table(name)
    ours = {
        (row.label, c.key): rank for c in table.columns for row, rank in zip(table.rows, table.ranks(c), strict=True)
    }
    assert ours == {
        (row["method"], row["column"]): int(row["printed_rank"] or 0) or None for row in published_rows(name)
    }


def test_official_counts_give_the_official_category_means():
    rows = published_rows("cdnet-stauffer-grimson-counts")
    scores = scores_from(
        [("m", r["category"], r["video"], *(int(r[k]) for k in ("tp", "fp", "fn", "tn"))) for r in rows]
    )
    values = rank_table(Contest("cdnet", Protocol(columns="category"), scores)).rows[0].values
    categories = ["baseline", "dynamicBackground", "cameraJitter", "intermittentObjectMotion", "shadow"]
    assert [round(values[name], 4) for name in categories] == [0.8245, 0.6330, 0.5969, 0.5207, 0.7370]
    assert values["mean"] == pytest.approx(np.mean([values[name] for name in [*categories, "thermal"]]))


def test_a_newcomer_can_swap_two_others_in_cdnets_ranking_but_not_by_mean_score():
    rows = [("a", "c", "v", 80, 40, 20, 860), ("b", "c", "v", 60, 15, 40, 885)]
    newcomers = [("c", "c", "v", 70, 300, 30, 600), ("d", "c", "v", 65, 400, 35, 500)]
    before, after = (cdnet_ranking(scores_from(group))["rank"] for group in (rows, rows + newcomers))
    assert before["b"] < before["a"] and after["a"] < after["b"]
    assert [row.label for row in rank_table(Contest("d", Protocol(), scores_from(rows + newcomers))).rows][:2] == [
        "a",
        "b",
    ]


def test_a_row_with_a_gap_has_no_mean_and_errors_are_totalled():
    rows = [("all", "c", "a", 5, 3, 1, 9), ("all", "c", "b", 5, 2, 0, 9), ("part", "c", "a", 5, 0, 1, 9)]
    table = rank_table(Contest("d", Protocol("errors", overall="total", decimals=0), scores_from(rows)))
    assert table.cells() == [["4 (2)", "2", "6"], ["1 (1)", "–", "–"]]


def test_bootstrap_agrees_with_scipy_and_needs_enough_videos():
    rng = np.random.default_rng(0)
    rows = [(m, "c", f"v{v}", rng.integers(50, 90) + 30 * (m == "a"), 20, 20, 900) for m in "ab" for v in range(20)]
    contest = Contest("d", Protocol(), scores_from(rows))
    gaps = contest.by_video().loc["a"] - contest.by_video().loc["b"]
    expected = stats.bootstrap([gaps], np.mean, method="percentile", random_state=rng).confidence_interval
    difference = paired_difference(contest, "a", "b")
    assert difference.interval == pytest.approx(expected, abs=0.002) and difference.verdict == "holds across videos"
    few = Contest("d", Protocol(), scores_from(rows[:3] + rows[20:23]))
    assert "too few videos" in paired_difference(few, "a", "b").verdict


def test_an_interval_alone_does_not_make_a_difference_hold():
    leads = [30, 28, 26, 24, 22, -1, -2]
    rows = [(m, "c", f"v{v}", 50 + lead * (m == "a"), 20, 20, 900) for m in "ab" for v, lead in enumerate(leads)]
    contest = Contest("d", Protocol(), scores_from(rows))
    difference = paired_difference(contest, "a", "b")
    assert difference.interval[0] > 0 and str(difference).endswith("p = 0.078; could be chance")
    assert significance_table(contest).cells()[0][-1] == "could be chance"


def test_the_lead_that_is_tested_is_that_of_the_best_row_with_a_rank():
    scores = scores_from([(m, "c", "v", tp, 1, 1, 9) for m, tp in (("stale", 9), ("a", 5), ("b", 1))])
    contest = Contest("d", Protocol(), scores.assign(outdated=scores["label"] == "stale"))
    assert "of a minus" in significance_table(contest).title


def test_spread_over_seeds():
    rows = [("a", "c", "v", 1, 0, 0, 9, 0), ("a", "c", "v", 1, 1, 1, 9, 1), ("b", "c", "v", 1, 1, 1, 9, 0)]
    (row,) = seed_table(Contest("d", Protocol(), scores_from([*rows, ("a", "c", "w", 1, 9, 9, 9, 0)]))).rows
    assert row.label == "a" and [row.values[key] for key in ("videos", "mean", "min", "max")] == [1, 0.75, 0.5, 1]


def test_significance_is_scipys_test_with_holms_correction():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    rng, leads = np.random.default_rng(0), {"a": 40, "b": 38, "c": 0}
    rows = [(m, "c", f"v{v}", rng.integers(50, 90) + leads[m], 20, 20, 900) for m in leads for v in range(12)]
    contest = Contest("d", Protocol(), scores_from(rows))
    table, videos = significance_table(contest, "a"), contest.by_video()
    near, far = (stats.wilcoxon(videos.loc["a"], videos.loc[other]).pvalue for other in "bc")
    assert [(row.values["p"], row.values["holm"]) for row in table.rows] == [(near, near), (far, 2 * far)]
    assert [line[-1] for line in table.cells()] == ["could be chance", "holds"] and "p (Holm)" in table.markdown()


def test_a_cell_says_how_many_seeds_it_has_and_videos_keep_their_names():
    rows = [("a", "c", video, 1, 0, 0, 9, 0) for video in ("mean", "fps", "v10", "v2")] + [
        ("a", "c", "v2", 1, 1, 1, 9, 1)
    ]
    table = rank_table(Contest("d", Protocol(), scores_from(rows).assign(fps=50.0)))
    assert [column.heading for column in table.columns] == ["fps (video)", "mean (video)", "v2", "v10", "mean", "fps"]
    assert table.cells() == [["1.000", "1.000", ".750 ×2", "1.000", ".938 ×1–2", "50"]]


def test_names_stay_text():
    table = Table(
        "t", [Column("x", "a_b&c", 3, False)], [Row(name, {"x": 0.5}) for name in ("=1+1", "<b>|a_b&c", r"\input{x}")]
    )
    assert "t,'=1+1,measured" in formats.to_csv(table)
    assert r"\<b\>\|a_b\&c" in formats.to_markdown(table)
    latex = table.latex()
    assert r"a\_b\&c" in latex and r"\textbackslash{}input\{x\}" in latex and r"\toprule" in latex
