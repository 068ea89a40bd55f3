from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from attacker import api

SAVED = dict(np.load(Path(__file__).parents[1] / "data/logits.npz"))


def renamed(**names):
    return {names.get(key, key): values for key, values in SAVED.items()}


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (SAVED | {"target_logits": softmax(SAVED["target_logits"], -1).round(2)}, "holds probabilities"),
        (renamed(shadow_logits="shadows_logits", shadow_member="shadows_member"), "Name it shadow_logits"),
        (renamed(client="client_id") | {"client_id": np.zeros(600)}, "Name it client"),
    ],
)
def test_a_file_that_would_give_a_weaker_audit_is_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "own.npz", **arrays)
    with pytest.raises(api.InputError, match=cause):
        api.score(tmp_path / "own.npz", out=tmp_path / "run")


def test_a_headline_from_the_settings_is_not_said_to_be_blind(tmp_path):
    np.savez(
        tmp_path / "own.npz", epoch=3, **{key: SAVED[key] for key in ("target_logits", "labels", "member")}
    )
    for headline, claim in ((None, "before the answer key"), ("entropy", "named in the settings")):
        api.score(
            tmp_path / "own.npz", api.load_settings(None, {"attacks.headline": headline}), tmp_path / "run"
        )
        for page in ("report.html", "clients/all.html"):
            assert claim in (tmp_path / "run" / page).read_text(encoding="utf-8")
