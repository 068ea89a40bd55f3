"""The attacks' arithmetic against slow and plain versions, on seeded random inputs."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

from attacker.attacks import rmia, sides
from attacker.attacks.lira import lira_offline, lira_online
from attacker.attacks.res_mia import decay_curves, res_mia
from attacker.attacks.shares import favours_second_share
from attacker.attacks.training_free import TRAINING_FREE
from attacker.views import erode, erosion_factors, shadow_views

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)


@pytest.mark.parametrize("attack", TRAINING_FREE)
def test_surer_answers_score_higher_long_after_float32_would_tie(attack):
    logits = np.zeros((60, 5))
    logits[:, 2] = np.arange(1, 61)
    assert (np.diff(TRAINING_FREE[attack](log_softmax(logits, 1), np.full(60, 2))) >= 0).all()
    assert (np.diff(TRAINING_FREE[attack](log_softmax(logits, 1), np.full(60, 2))[:30]) > 0).all()


@seeded
@given(generators, st.floats(0.5, 2))
def test_rmia_counts_the_population_as_a_full_matrix_would(rng, gamma):
    ratios, population = rng.normal(size=40), rng.normal(size=25)
    scores = rmia.against_population(ratios, population, gamma)
    np.testing.assert_allclose(scores, (np.exp(ratios[:, None] - population) > gamma).mean(1), atol=1e-6)
    np.testing.assert_array_equal(np.argsort(scores), np.argsort(ratios))


@seeded
@given(generators, st.integers(1, 9))
def test_a_sides_median_is_numpys(rng, shadows):
    values, side = rng.normal(size=(shadows, 12, 2)), rng.random((shadows, 12)) < 0.5
    side[0] = True
    expected = [np.median(values[side[:, record], record], axis=0) for record in range(12)]
    np.testing.assert_allclose(sides.median(values, side), expected)


@seeded
@given(generators, st.sampled_from([1, 2, 4]), st.sampled_from([lira_online, lira_offline]))
def test_lira_finds_a_clear_gap_even_with_one_pair(rng, pairs, lira):
    coins, truth = rng.random((pairs, 300)) < 0.5, rng.random(300) < 0.5
    member, ease = np.vstack([coins, ~coins]), rng.normal(size=300)

    def margins(inside):
        return (ease + 5 * inside + rng.normal(0, 0.3, inside.shape))[..., None]

    scores = lira(margins(truth), margins(member), member)
    assert np.quantile(scores[truth], 0.05) > np.quantile(scores[~truth], 0.95)


def test_res_mia_follows_the_class_predicted_for_the_original():
    probabilities = np.array([[[0.1, 0.9], [0.5, 0.5], [0.7, 0.3]]])
    np.testing.assert_allclose(res_mia(decay_curves(np.log(probabilities))), [(0.9 - 0.3) / 2])


@seeded
@given(generators, st.integers(1, 20), st.integers(1, 20), st.integers(2, 9))
def test_erosion_gives_each_pixel_its_blocks_mean_border_included(rng, height, width, factor):
    image = rng.random((height, width), np.float32)
    expected = np.empty_like(image)
    for top in range(0, height, factor):
        for left in range(0, width, factor):
            block = np.s_[top : top + factor, left : left + factor]
            expected[block] = image[block].mean()
    np.testing.assert_allclose(erode(torch.from_numpy(image)[None, None], factor)[0, 0], expected, atol=1e-6)


def test_erosions_stop_at_the_images_size_and_every_view_keeps_the_shape():
    assert erosion_factors((1, 8, 8)) == (2, 4, 8)
    assert erosion_factors((3, 224, 224)) == (2, 4, 8, 16, 32)
    images = torch.rand(2, 3, 5, 7)
    assert {view(images).shape for view in shadow_views([])} == {images.shape}


@seeded
@given(generators)
def test_a_share_is_told_however_confident_the_target_is(rng):
    ease, effect = rng.normal(size=200), np.repeat([1.0, 0.0], 100)
    first, second = (ease + side * effect + rng.normal(0, 0.3, (4, 200)) for side in (0, 1))
    targets = np.stack([5 * ease + 9, 0.2 * (ease + effect) - 3])
    assert favours_second_share(targets, first, second, effect > 0).tolist() == [False, True]


@pytest.mark.parametrize("slope", [0.1, 0.6, 0.95])
def test_offline_rmia_finds_the_slope_that_made_the_shadows(slope):
    rng = np.random.default_rng(0)
    outside, coins = rng.uniform(0.01, 0.9, 20_000), rng.random((2, 20_000)) < 0.5
    member = np.stack([*coins, ~coins[1]])
    target, *shadows = np.log(np.where(member, slope * outside + 1 - slope, outside))
    assert rmia.fitted_slope(target, np.stack(shadows), member[1:]) == pytest.approx(slope)
    all_out = np.log(outside)[None], np.zeros((1, 20_000), bool)
    assert rmia.fitted_slope(target, *all_out) == pytest.approx(slope, abs=0.02)
