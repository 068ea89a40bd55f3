from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from attacker.audit.statistics.epsilon import epsilon_from_guesses, epsilon_lower_bound


def test_bound_matches_the_reference():
    expected = np.load(Path(__file__).parents[2] / "data" / "logits-expected.npz")
    found = [
        epsilon_from_guesses(int(records), int(guesses), int(right), delta, level)
        for records, guesses, right, delta, level in expected["epsilon_cases"]
    ]
    assert found == pytest.approx(expected["epsilon"], abs=2e-5)


def test_the_search_rarely_finds_a_bound_in_noise():
    random = np.random.default_rng(0)
    bounds = [epsilon_lower_bound(random.random(1000), random.random(1000) < 0.5, 1e-5) for _ in range(200)]
    assert np.mean(np.array(bounds) > 0) <= 0.05


def test_randomized_response_is_bounded_closely_from_below():
    random = np.random.default_rng(0)
    bounds = []
    for _ in range(60):
        member = random.random(2000) < 0.5
        answers = member ^ (random.random(2000) > expit(2))
        bounds.append(epsilon_lower_bound(answers * 1.0, member, 1e-5))
    assert np.mean(np.array(bounds) > 2) <= 0.05
    assert np.median(bounds) > 1.5


def test_tied_scores_learn_nothing_from_the_order_of_rows():
    assert epsilon_lower_bound(np.zeros(1000), np.arange(1000) >= 500, 1e-5) == 0


@pytest.mark.parametrize("records", [1, 2, 15])
def test_too_few_records_prove_nothing(records):
    assert epsilon_lower_bound(np.arange(records), np.arange(records) >= records / 2, 1e-5) == 0
