import numpy as np
import pytest
from sklearn import metrics

from attacker.audit.statistics.rates import fpr_estimate, tpr_estimate
from attacker.audit.statistics.roc import roc_curve


def auc(scores, member):
    return roc_curve(scores, member).area


def tpr_at_fpr(scores, member, fpr):
    curve = roc_curve(scores, member)
    return curve.tpr[curve.point_at(fpr)]


@pytest.mark.parametrize("seed", range(30))
def test_figures_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    member = random.random(1500) < random.uniform(0.2, 0.5)
    scores = np.round(random.normal(size=1500) + member, seed % 4)
    weights = random.uniform(0.5, 2, 1500) * (random.random(1500) < 0.95) if seed % 3 == 0 else None
    fpr, tpr, _ = metrics.roc_curve(member, scores, sample_weight=weights, drop_intermediate=False)

    curve = roc_curve(scores, member, weights)

    assert curve.area == pytest.approx(metrics.roc_auc_score(member, scores, sample_weight=weights))
    for rate in (0.1, 0.01):
        assert tpr_estimate(curve, rate).value == pytest.approx(tpr[fpr <= rate].max())
    assert fpr_estimate(curve, 0.8).value == pytest.approx(fpr[tpr >= 0.8].min())


def test_a_tie_is_never_split():
    member = np.arange(200) < 100
    assert auc(np.zeros(200), member) == 0.5
    assert tpr_at_fpr(np.zeros(200), member, 0.99) == 0


def test_a_rate_that_is_met_exactly_counts():
    scores = np.concatenate([np.arange(50), [44.5, 43.5]])
    assert tpr_at_fpr(scores, np.arange(52) >= 50, 0.1) == 0.5


def test_infinite_scores_rank_and_tie():
    assert auc(np.array([np.inf, np.inf, 0, -np.inf]), np.array([1, 0, 1, 0])) == 0.625


def test_a_backward_attack_is_not_flipped():
    assert auc(np.array([0.0, 1.0]), np.array([True, False])) == 0


@pytest.mark.parametrize(
    ("scores", "member", "message"), [([0, 1], [1, 1], "needs both"), ([np.nan, 1], [0, 1], "NaN")]
)
def test_what_has_no_curve_is_refused(scores, member, message):
    with pytest.raises(ValueError, match=message):
        auc(np.array(scores), np.array(member))


@pytest.mark.parametrize(("rate", "needed"), [(0.1, 50), (0.01, 500), (0.001, 5000)])
def test_a_rate_needs_five_expected_false_positives(rate, needed):
    def found(held_out):
        return tpr_estimate(roc_curve(np.arange(held_out + 9), np.arange(held_out + 9) >= held_out), rate)

    assert found(needed - 1) is None
    assert found(needed).value == 1


def test_one_heavy_record_leaves_a_rate_unresolved():
    weights = np.append(500.0, np.ones(199))
    assert tpr_estimate(roc_curve(np.arange(200), np.arange(200) >= 100, weights), 0.1) is None
