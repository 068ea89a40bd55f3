from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.data.split import split_records, toss_coins

DIGITS = load(DataSettings())


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(0, 999), st.integers(1, 30), st.integers(50, 400), st.sampled_from(["iid", "dirichlet"]))
def test_each_record_in_use_has_one_client(seed, clients, limit, partition):
    data = DataSettings(clients=clients, limit=limit, candidates=40, partition=partition)
    split = split_records(DIGITS, data, seed)[1]
    records = np.concatenate(split.by_client(split.in_use))
    assert len(set(records)) == len(records) == limit
    assert len(set(split.candidates) & set(records)) == 40


def test_copies_share_a_coin_and_count_once():
    doubled = replace(
        DIGITS, inputs=np.tile(DIGITS.inputs[:200], (2, 1, 1, 1)), labels=np.tile(DIGITS.labels[:200], 2)
    )
    split = split_records(doubled, DataSettings(), 0)[1]
    member = toss_coins(split, 0.5, 0)
    assert list(split.candidates) == list(range(200))
    assert (member[:200] == member[200:]).all()
    assert 70 < member[:200].sum() < 130


def test_wrong_labels_go_to_one_client_alone():
    dataset, split = split_records(DIGITS, DataSettings(wrong_labels={"client": "3", "fraction": 0.4}), 0)
    wrong = dataset.labels != DIGITS.labels
    assert set(split.clients[wrong]) == {3}
    assert wrong.sum() == round(0.4 * (split.clients == 3).sum())
