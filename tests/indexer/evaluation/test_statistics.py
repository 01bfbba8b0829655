import numpy as np
import pytest
from scipy import stats

from indexer.evaluation.marks import delta_gsb
from indexer.evaluation.statistics import estimate, paired


@pytest.mark.parametrize("size", [8, 30, 500])
def test_intervals_and_p_agree_with_scipy(size):
    a, b = np.random.default_rng(size).uniform(0.3, 0.7, (2, size))
    alone, both, reference = estimate(a), paired(a, b), stats.ttest_rel(a, b)
    assert (alone.low, alone.high) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    assert (both.low, both.high, both.p) == pytest.approx((*reference.confidence_interval(), reference.pvalue))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_few_queries_that_agree_prove_nothing(size):
    gain = paired(np.ones(size), np.full(size, 0.5))
    assert gain.low < 0 < gain.mean and gain.p > 0.05
    assert estimate(np.ones(size)).low == pytest.approx(stats.binomtest(size, size).proportion_ci().low)
    assert delta_gsb(np.ones(size)).low < 0.1 < delta_gsb(np.ones(size)).p


def test_delta_gsb_of_the_papers_table():
    gsb = delta_gsb(np.repeat([1.0, 0, -1], [57, 881, 26]))
    assert gsb.mean == pytest.approx(0.032, abs=2e-4)
    assert 0 < gsb.low < gsb.mean < gsb.high and gsb.p < 0.01


@pytest.mark.parametrize("size", [20, 100])
def test_the_interval_of_delta_gsb_covers_the_truth(size):
    sheets = np.random.default_rng(0).choice([1.0, 0, -1], (400, size), p=[0.2, 0.75, 0.05])
    assert 0.92 < np.mean([gsb.low <= 0.15 <= gsb.high for gsb in map(delta_gsb, sheets)]) < 0.99
