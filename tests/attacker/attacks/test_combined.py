"""`combined` on made-up models, whose quirks are smooth in what a record looks like."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from attacker.attacks import rmia
from attacker.attacks.combined import Candidates, combined
from attacker.attacks.similar import Neighbourhood, mean_of_others
from attacker.attacks.table import ShadowTable, tabulate

CLASSES = 4


def areas(records=2000, pairs=2, views=3, quirk=0.0, gap=1.0, shadow_gap=1.0, shadow_scale=1.0):
    """The AUC of `combined` and of RMIA."""
    rng = np.random.default_rng(0)
    labels, looks = rng.integers(CLASSES, size=records), rng.normal(size=(records, 6))
    own = np.eye(CLASSES)[labels][:, None]
    shared = rng.normal(0, 1.5, (records, 1, CLASSES)) + 2 * own

    def model(member, gap, scale=1.0):
        smooth = quirk * looks @ rng.normal(0, 0.4, (6, CLASSES))
        noise = rng.normal(0, 0.6, (records, 1, CLASSES)) + rng.normal(0, 0.3, (records, views, CLASSES))
        return scale * (shared + smooth[:, None] + noise + gap * member[:, None, None] * own)

    def signals(models):
        return tabulate(models, len(models), labels, lambda logits, labels: rmia.tempered(logits, labels, 2))

    truth, coins = rng.random(records) < 0.5, rng.random((pairs, records)) < 0.5
    member = np.stack([side for row in coins for side in (row, ~row)])
    target = signals([model(truth, gap)])
    shadows = signals([model(row, shadow_gap, shadow_scale) for row in member])
    table = ShadowTable(shadows, member, np.arange(2 * pairs) // 2)
    learned = combined(target, [table], Candidates(labels, np.arange(records) % 5, looks), rng)
    plain = rmia.online_log_ratio(target.tempered[0], shadows.tempered, member)
    return roc_auc_score(truth, learned), roc_auc_score(truth, plain)


def test_it_sees_through_a_models_quirks():
    learned, plain = areas(quirk=1.5)
    assert learned > plain + 0.1


@pytest.mark.parametrize(
    "case",
    [
        {"views": 1},
        {"records": 220},
        {"pairs": 8},
        {"shadow_gap": 6.0, "shadow_scale": 4.0},
        {"shadow_gap": 0.15, "shadow_scale": 0.3},
        {"shadow_gap": 0.0},
        {"gap": 5.0, "shadow_gap": 0.3},
    ],
    ids=str,
)
def test_it_is_never_clearly_below_rmia(case):
    learned, plain = areas(**case)
    assert learned > plain - 0.02


@pytest.mark.parametrize("case", [{"pairs": 1}, {"records": 60}], ids=str)
def test_with_nothing_to_learn_from_it_is_rmia(case):
    learned, plain = areas(**case)
    assert learned == plain


def test_a_records_own_value_stays_out_of_what_the_others_say():
    rng = np.random.default_rng(0)
    looks, values, groups = rng.normal(size=(400, 3)), rng.normal(size=(400, 1)), np.arange(400) % 7
    changed = values.copy()
    changed[5] += 100
    similar = Neighbourhood([looks], rng)
    assert similar.predict(changed)[5] == pytest.approx(similar.predict(values)[5], abs=1e-3)
    assert mean_of_others(changed[:, 0], groups)[5] == pytest.approx(
        mean_of_others(values[:, 0], groups)[5], abs=0.25
    )
    smooth = np.abs(looks[:, :1]) - np.abs(looks[:, :1]).mean()
    linear = Ridge().fit(looks, smooth).predict(looks).reshape(-1, 1)
    assert (similar.predict(smooth) - smooth).std() < 0.8 * (linear - smooth).std()
