import io

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from attacker.attacks.similar import cells_of
from attacker.audit.blind import blind_scores
from attacker.audit.statistics.balance import matched_weights
from fl.data.dataset import Dataset

COUNT = 600
CHANCE_LIMIT = 0.56  # two standard errors above 0.5, for this many weighted records


def federation(seed):
    """Classes differ plainly in brightness, and members and held-out records in their class mix."""
    rng = np.random.default_rng(seed)
    labels, clients = rng.integers(3, size=COUNT), rng.integers(2, size=COUNT)
    member = rng.random(COUNT) < np.array([0.2, 0.5, 0.8])[labels]
    images = rng.normal(70 + 40 * labels[:, None, None, None], 15, (COUNT, 16, 16, 3))
    return images + rng.normal(0, 10, (COUNT, 1, 1, 1)), labels, clients, member


def blind_auc(inputs, labels, clients, member):
    inputs = inputs.clip(0, 255).astype(np.uint8) if inputs.ndim == 4 else inputs.astype(np.float32)
    weights = matched_weights(cells_of(clients, labels), member)
    dataset = Dataset(inputs, labels, ("a", "b", "c"))
    scores = blind_scores(dataset, np.arange(len(labels)), member, clients, np.random.default_rng(0))
    return roc_auc_score(member, scores, sample_weight=weights)


def test_weights_by_hand():
    labels, clients = np.array([0, 0, 0, 1, 1, 1, 2, 0, 0]), np.array([0, 0, 0, 0, 0, 0, 0, 1, 1])
    member = np.array([1, 1, 0, 1, 0, 0, 0, 1, 0], bool)
    assert matched_weights(cells_of(clients, labels), member).tolist() == [1, 1, 2, 1, 0.5, 0.5, 0, 1, 1]


def test_a_class_mix_alone_is_not_flagged():
    areas = np.array([blind_auc(*federation(seed)) for seed in range(12)])
    assert abs(areas.mean() - 0.5) < 0.02 and areas.max() < CHANCE_LIMIT


def test_alike_sides_scatter_no_more_than_an_interval_allows():
    rng, zeros = np.random.default_rng(0), np.zeros(200, np.int64)
    areas = [blind_auc(rng.normal(size=(200, 5)), zeros, zeros, np.arange(200) < 100) for _ in range(200)]
    assert abs(np.mean(areas) - 0.5) < 0.01 and np.std(areas) < 1.1 * np.sqrt(201 / (12 * 100 * 100))


def compressed(image):
    file = io.BytesIO()
    Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=95)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize(
    "shift",
    [
        lambda image, client: image + 25,
        lambda image, client: image + (40 if client else -40),
        lambda image, client: compressed(image),
    ],
    ids=["brighter", "brighter at one client and darker at the other", "jpeg"],
)
def test_a_shift_in_the_images_is_flagged(shift):
    images, labels, clients, member = federation(0)
    images[~member] = list(map(shift, images[~member], clients[~member]))
    assert blind_auc(images, labels, clients, member) > CHANCE_LIMIT


@pytest.mark.parametrize("shift", [lambda column: column + 1, lambda column: column * 3])
def test_a_shift_in_one_column_is_flagged(shift):
    _, labels, clients, member = federation(0)
    rows = np.random.default_rng(1).normal(size=(COUNT, 8))
    rows[~member, 3] = shift(rows[~member, 3])
    assert blind_auc(rows, labels, clients, member) > CHANCE_LIMIT
