"""Seeded coverage. Run with -s to see each case's coverage and width."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from attacker.audit.statistics.area import auc_estimate
from attacker.audit.statistics.means import mean_of_runs, share
from attacker.audit.statistics.rates import fpr_estimate, tpr_estimate
from attacker.audit.statistics.roc import roc_curve

TRIALS = 400
LEAST_COVERAGE = 0.92  # 95%, less about three standard errors of so many trials

# Each turns standard normal noise, a uniform number and the answer key into scores.
WORLDS = {
    "chance": lambda noise, luck, member: noise,
    "shifted": lambda noise, luck, member: noise + member,
    "ties": lambda noise, luck, member: np.round(noise + member),
    "two scores": lambda noise, luck, member: luck < np.where(member, 0.97, 0.75),
    "a few stand out": lambda noise, luck, member: noise + 5 * member * (luck < 0.15),
    "like the loss": lambda noise, luck, member: np.where(member, 1 + 0.3 * noise, noise),
    "near one": lambda noise, luck, member: noise + 3.5 * member,
    "near one with misses": lambda noise, luck, member: noise + member * np.where(luck < 0.04, -6, 6),
}


def draw(world, members, held_out, random):
    member = np.arange(members + held_out) < members
    return WORLDS[world](random.normal(size=len(member)), random.random(len(member)), member) * 1.0, member


@cache
def truth(world):
    scores, member = draw(world, 300_000, 300_000, np.random.default_rng(1))
    fpr, tpr, _ = metrics.roc_curve(member, scores, drop_intermediate=False)
    return metrics.auc(fpr, tpr), tpr[fpr <= 0.1].max(), tpr[fpr <= 0.01].max(), fpr[tpr >= 0.8].min()


def figures(curve):
    return auc_estimate(curve), tpr_estimate(curve, 0.1), tpr_estimate(curve, 0.01), fpr_estimate(curve, 0.8)


def judge(estimates, true):
    """Coverage, and the mean width over that of a normal interval that knew the true spread."""
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    assert ((low >= 0) & (low <= value) & (value <= high) & (high <= 1)).all()
    return np.mean((low <= true) & (true <= high)), np.mean(high - low) / max(3.92 * value.std(), 1e-3)


@pytest.mark.parametrize("sizes", [(3, 3), (10, 100), (60, 60), (600, 600)])
@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_without_being_wide(world, sizes):
    random = np.random.default_rng(0)
    trials = [figures(roc_curve(*draw(world, *sizes, random))) for _ in range(TRIALS)]
    for name, true, *estimates in zip(("auc", "10%", "1%", "80%"), truth(world), *trials, strict=True):
        if estimates[0] is None:
            continue
        coverage, width = judge(estimates, true)
        print(f"\n{world}, {sizes}, {name}: coverage {coverage:.3f}, width {width:.2f}", end="")  # noqa: T201
        assert coverage >= LEAST_COVERAGE, name
        # Next to 0 and 1, and at a tie, estimates hardly vary, yet an honest interval keeps some width.
        if min(sizes) >= 60 and 0.05 < true < 0.85 and (world != "ties" or name == "auc"):
            assert width < 1.25, name


def test_weighted_intervals_cover():
    """Held-out records come mostly from a class that scores low, and weights undo that."""
    random = np.random.default_rng(0)
    member = np.arange(1200) < 400
    trials = []
    for _ in range(TRIALS):
        high_class = random.random(1200) < np.where(member, 0.5, 0.15)
        share_high = high_class[~member].mean()
        weights = np.where(member, 1, np.where(high_class, 0.5 / share_high, 0.5 / (1 - share_high)))
        trials.append(figures(roc_curve(random.normal(size=1200) + 2 * high_class, member, weights)))
    for index, chance in ((0, 0.5), (1, 0.1), (3, 0.8)):
        assert judge([trial[index] for trial in trials], chance)[0] >= LEAST_COVERAGE


def test_a_perfect_score_on_a_few_records_proves_little():
    few, many = (auc_estimate(roc_curve(np.arange(2 * n), np.arange(2 * n) >= n)) for n in (3, 600))
    assert few.value == many.value == 1
    assert few.low < 0.5
    assert 0.99 < many.low < 1


@pytest.mark.parametrize(("right", "total"), [(0, 5), (5, 5), (37, 60), (1, 1000)])
def test_accuracy_has_the_exact_binomial_interval(right, total):
    found = share(np.arange(total) < right)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(right, total).proportion_ci())


def test_accuracy_of_no_records_is_missing():
    assert share(np.zeros(0, bool)) is None
    assert share(np.ones(3, bool), np.zeros(3)) is None


def test_mean_of_runs_has_students_interval():
    areas = [0.7, 0.72, 0.77]
    found = mean_of_runs(areas)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(areas, 0).confidence_interval())
