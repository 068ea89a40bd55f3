import numpy as np
import pytest

from attacker.audit.statistics.exposure import exposure_p_values, holm
from attacker.audit.statistics.roc import roc_curve


def flagged(random, leaks, sizes, offsets=0.0):
    curves = []
    for leak, size, offset in np.broadcast(leaks, sizes, offsets):
        member = np.append([True, False], random.random(size - 2) < 0.5)
        curves.append(roc_curve(random.normal(size=size) + leak * member + offset, member))
    return np.flatnonzero(exposure_p_values(curves) < 0.05).tolist()


@pytest.mark.parametrize("leak", [0, 1, 3])
@pytest.mark.parametrize("sizes", [[120] * 10, [120, 120], [4, 8, 16, 30, 60, 120, 240, 1000]])
def test_alike_clients_are_rarely_flagged(leak, sizes):
    random = np.random.default_rng(0)
    assert np.mean([bool(flagged(random, leak, sizes)) for _ in range(200)]) <= 0.07


def test_scores_that_shift_between_clients_flag_nobody():
    random = np.random.default_rng(0)
    assert np.mean([bool(flagged(random, 1, 400, np.arange(5) * 3.0)) for _ in range(100)]) <= 0.07


def test_a_planted_client_is_found_alone():
    """AUC 0.95 among nine of 0.79, with 120 records each."""
    random = np.random.default_rng(0)
    leaks = np.where(np.arange(10) == 3, 2.33, 1.14)
    assert np.mean([flagged(random, leaks, 120) == [3] for _ in range(200)]) >= 0.9


def test_chance_is_no_exposure_even_if_the_rest_are_below_it():
    assert flagged(np.random.default_rng(0), [0, -2, -2], 500) == []


def test_holm_on_a_worked_example():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005])) == pytest.approx([0.06, 0.03, 0.06, 0.02])
