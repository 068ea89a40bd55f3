import pickle

import numpy as np
from flwr.app import Array

from fl.arrays import from_record, to_record

VALUES = np.arange(6, dtype="f4").reshape(2, 3)


def test_arrays_travel_without_being_copied_into_bytes():
    record, buffers = to_record({"w": VALUES}), []
    assert from_record(record)["w"] is VALUES
    pickle.dumps(record, protocol=5, buffer_callback=buffers.append)
    assert len(buffers) == 1


def test_to_a_strategy_they_are_flowers_own():
    record = to_record({"w": VALUES})
    assert record["w"].data == Array(VALUES).data
    assert record.count_bytes() > VALUES.nbytes
    record["w"].numpy()[:] = 0
    assert VALUES.any()
    record["w"].data = Array(VALUES + 1).data
    np.testing.assert_array_equal(from_record(record)["w"], VALUES + 1)
