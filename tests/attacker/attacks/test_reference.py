"""`score` against what the attacks' reference implementations compute from the same logits."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import rankdata

from attacker import api

DATA = Path(__file__).parents[2] / "data"
EXPECTED = np.load(DATA / "logits-expected.npz")
THEIR_SETTINGS = {"attacks.rmia": {"temperature": 1, "offline_slope": 0.3}}


def scored(source, folder, **overrides):
    api.score(source, api.load_settings(None, overrides), folder)
    with (folder / "scores.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0] if name != "client"}


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    return scored(DATA / "logits.npz", tmp_path_factory.mktemp("run"), **THEIR_SETTINGS)


@pytest.mark.parametrize(
    ("attack", "key", "tolerance"),
    [
        ("loss", "margin", 1e-4),
        ("entropy", "entropy", 1e-6),
        ("modified-entropy", "modified_entropy", 1e-6),
        ("lira-online/file", "lira_online_shared", 1e-4),
        ("rmia-online/file", "rmia_online", 1e-6),
        ("rmia-offline/file", "rmia_offline", 0.03),
    ],
)
def test_scores_match(scores, attack, key, tolerance):
    np.testing.assert_allclose(scores[attack], EXPECTED[key], rtol=0, atol=tolerance)


def test_offline_lira_has_the_same_order(scores):
    np.testing.assert_array_equal(
        rankdata(scores["lira-offline/file"]), rankdata(EXPECTED["lira_offline_rank"])
    )


def test_per_record_spreads_and_rmia_without_a_population(tmp_path):
    arrays = {key: values for key, values in np.load(DATA / "logits.npz").items() if "population" not in key}
    np.savez(tmp_path / "own.npz", **arrays)
    scores = scored(tmp_path / "own.npz", tmp_path / "run", **{"attacks.lira.spread": "per-record"})
    np.testing.assert_allclose(
        scores["lira-online/file"], EXPECTED["lira_online_per_record"], rtol=0, atol=1e-4
    )
    np.testing.assert_allclose(scores["rmia-online/file"], EXPECTED["rmia_log_ratio_t2"], rtol=0, atol=1e-4)


def test_shuffling_the_rows_or_the_answer_key_changes_no_score(scores, tmp_path):
    arrays, rng = dict(np.load(DATA / "logits.npz")), np.random.default_rng(0)
    order = rng.permutation(len(arrays["labels"]))
    arrays |= {key: arrays[key][order] for key in ("target_logits", "labels")}
    arrays |= {key: arrays[key][:, order] for key in ("shadow_logits", "shadow_member")}
    np.savez(tmp_path / "own.npz", **arrays | {"member": rng.permutation(arrays["member"])})
    shuffled = scored(tmp_path / "own.npz", tmp_path / "run", **THEIR_SETTINGS)
    assert "combined/file" in shuffled
    for attack in set(scores) - {"record", "member"}:
        np.testing.assert_allclose(shuffled[attack], scores[attack][order], rtol=0, atol=1e-9, err_msg=attack)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: own.pop("shadow_member"), "lacks shadow_member"),
        (lambda own: own.update(labels=own["labels"][1:]), "call for"),
        (lambda own: own.update(labels=own["labels"] + 100), "position of each record's class"),
        (lambda own: own.update(member=own["member"] * 0), "one value only"),
        (lambda own: own.update(member=own["member"] * 2), "true and false"),
        (lambda own: own["shadow_logits"].put(7, np.nan), "NaN"),
        (lambda own: own["shadow_member"][:, 0].fill(True), "IN for every shadow"),
        (lambda own: own.update(target_logits=softmax(own["target_logits"], -1)), "holds probabilities"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(tmp_path, change, cause):
    arrays = dict(np.load(DATA / "logits.npz"))
    change(arrays)
    np.savez(tmp_path / "own.npz", **arrays)
    with pytest.raises(api.InputError, match=cause):
        api.score(tmp_path / "own.npz", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
