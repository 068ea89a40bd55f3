import numpy as np
import pytest
from scipy import integrate, stats

from attacker.audit.statistics.diagnostics import consistency, diversity, randomness


def test_consistency_is_the_overlap_of_the_fitted_normals():
    random = np.random.default_rng(0)
    samples = random.normal(1, 2, 500), random.normal(3, 0.7, 300)
    first, second = (stats.norm(*stats.norm.fit(sample)) for sample in samples)
    overlap, _ = integrate.quad(lambda x: np.sqrt(first.pdf(x) * second.pdf(x)), -30, 30)
    assert consistency(*samples) == pytest.approx(overlap)


def test_consistency_of_degenerate_margins():
    assert consistency(np.ones(5), np.array([1, 1, np.inf])) == pytest.approx(1)
    assert consistency(np.ones(5), np.zeros(5)) == 0
    assert consistency(np.zeros(0), np.ones(5)) is None


def test_diversity_is_the_gain_over_one_shadow():
    assert diversity(np.array([0.25, 0.5, 0.75])) == 0.5
    assert diversity(np.array([0.25])) is None


def test_randomness_counts_distinct_subsets():
    half = np.arange(21) % 2 == 0
    assert randomness(np.stack([half, ~half, half, half])) == 2
    assert randomness(np.zeros((4, 21), bool)) is None
