import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from fl.data import npz
from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.errors import InputError

IMAGES = np.random.default_rng(0).integers(256, size=(6, 5, 7, 3), dtype=np.uint8)
LABELS = np.array([0, 1, 2, 2, 1, 0])


@pytest.fixture
def loaded(tmp_path):
    def save_and_load(arrays, **settings):
        np.savez(tmp_path / "data.npz", **arrays)
        return load(DataSettings(source=str(tmp_path / "data.npz"), **settings))

    return save_and_load


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": IMAGES, "y": LABELS},
        {"X": IMAGES, "Y": LABELS.astype(np.float32)},
        {"arr_0": IMAGES, "arr_1": LABELS},
        {"images": IMAGES.transpose(0, 3, 1, 2), "labels": LABELS[:, None]},
        {"x": np.asfortranarray(IMAGES), "y": np.eye(3)[LABELS]},
        {"x": IMAGES.astype(">f8"), "y": LABELS * 10 + 3},
        {"x": IMAGES.astype(np.int64), "y": np.array([b"ant", b"bee", b"cat"])[LABELS]},
        {"x_test": IMAGES[4:], "y_test": LABELS[4:], "x_train": IMAGES[:4], "y_train": LABELS[:4]},
        {
            f"{split}_{key}": values[start : start + 2]
            for split, start in (("test", 4), ("val", 2), ("train", 0))
            for key, values in (("images", IMAGES), ("labels", LABELS[:, None]))
        },
    ],
)
def test_the_usual_forms_give_the_same_records(loaded, arrays):
    dataset = loaded(arrays)
    assert dataset.inputs.dtype == np.uint8 and dataset.labels.dtype == np.int64
    assert np.array_equal(dataset.inputs, IMAGES)
    assert np.array_equal(dataset.labels, LABELS)
    assert len(dataset.class_names) == 3 and not dataset.public


@pytest.mark.parametrize("seed", range(20))
def test_any_layout_survives_chunking_and_streaming(loaded, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(npz, "CHUNK_BYTES", int(rng.integers(1, 2000)))
    count, height, width = rng.integers(5, 12, size=3)
    images = rng.random((count, height, width, rng.choice([1, 3])), np.float32)
    if rng.random() < 0.5:
        images = (images * 255).astype(np.uint8)
    stored = images.transpose(0, 3, 1, 2) if rng.random() < 0.5 else images
    streamed = seed % 2 == 0
    dataset = loaded({"x": stored, "y": np.arange(count) % 2}, stream_above_mb=0 if streamed else 1)
    assert isinstance(dataset.inputs, np.memmap) == streamed
    assert dataset.inputs.dtype == images.dtype and np.array_equal(dataset.inputs, images)


def test_large_data_is_converted_once_and_again_when_it_changes(loaded, tmp_path, cache, monkeypatch):
    first = loaded({"x": IMAGES, "y": LABELS}, stream_above_mb=0, image_size=4)
    with monkeypatch.context() as patch:
        patch.delattr(npz.ArrayImages, "chunks")
        again = load(DataSettings(source=str(tmp_path / "data.npz"), stream_above_mb=0, image_size=4))
    assert np.array_equal(np.load(again.inputs.filename), first.inputs)
    assert again.notes == first.notes == ("The images were resized to 4 x 4 pixels.",)
    changed = loaded({"x": IMAGES[:5] * 0, "y": LABELS[:5]}, stream_above_mb=0, image_size=4)
    assert not changed.inputs.any()
    assert len(list(cache.rglob("*.npy"))) == 1


def test_small_data_leaves_no_copy_behind(loaded, cache):
    loaded({"x": IMAGES, "y": LABELS})
    assert not list(cache.iterdir())


def test_other_ranges_are_mapped_to_the_unit_interval(loaded):
    images = IMAGES[..., 0] / 255
    images[0, 0, :2] = 0, 1
    dataset = loaded({"x": images * 5 - 2, "y": LABELS})
    assert np.allclose(dataset.inputs[..., 0], images, atol=1e-6)
    assert "from -2 to 3" in dataset.notes[0]


def test_resizing_and_greying_agree_with_pillow(loaded):
    dataset = loaded({"x": IMAGES, "y": LABELS}, image_size=4, channels=1)
    expected = [Image.fromarray(image).convert("L").resize((4, 4), Image.BILINEAR) for image in IMAGES]
    assert np.abs(dataset.inputs[..., 0] - np.array(expected, int)).max() <= 1


@pytest.mark.parametrize("labels", [LABELS, LABELS + 1, np.array(["z", "a", "m"])[LABELS]])
def test_listed_classes_keep_their_order(loaded, labels):
    dataset = loaded({"x": IMAGES, "y": labels, "classes": ["z", "a", "m"]})
    assert dataset.class_names == ("z", "a", "m") and np.array_equal(dataset.labels, LABELS)


def test_clients_keep_their_names_in_counting_order(loaded):
    sites = ["site10", "site2", "site2", "site10", "site10", "annex"]
    dataset = loaded({"x": IMAGES, "y": LABELS, "site": sites}, client_column="site", partition="natural")
    assert dataset.client_names == ("annex", "site2", "site10")
    assert dataset.clients.tolist() == [2, 1, 1, 2, 2, 0]


def test_rows_are_a_table(loaded):
    dataset = loaded({"x": [[1, 7], [3, 7], [np.nan, 7], [1, 7], [3, 7]], "y": LABELS[:5]})
    assert dataset.inputs.tolist() == [[-1, 0, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"pictures": IMAGES}, "it holds pictures"),
        ({"x": IMAGES}, "no 'y' beside it"),
        ({"x": IMAGES, "y": LABELS[:5]}, r"shape \(5,\)"),
        ({"x": IMAGES[:0], "y": LABELS[:0]}, r"shape \(0, 5, 7, 3\)"),
        ({"x": IMAGES, "y": LABELS.astype(object)}, "Python objects"),
        ({"x": IMAGES, "y": LABELS + 0.5}, "0.5 for record 0"),
        ({"x": IMAGES, "y": np.ones((6, 3))}, "not one-hot"),
        ({"x": IMAGES, "y": LABELS * 0}, "at least two"),
        ({"x": IMAGES, "y": LABELS, "classes": ["a", "b"]}, "listed as a, b"),
        ({"x": IMAGES * np.nan, "y": LABELS}, "NaN"),
        ({"x": np.zeros((6, 9, 9, 9)), "y": LABELS}, "no axis of 1 or 3 channels"),
        ({"x": np.zeros((6, 9, 9, 4)), "y": LABELS}, "data.channels: 3"),
        (
            {"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES / 255, "y_test": LABELS},
            "others up to 255",
        ),
    ],
)
def test_faults_name_their_cause(loaded, arrays, cause):
    with pytest.raises(InputError, match=cause):
        loaded(arrays)


def test_natural_clients_must_be_in_the_data(loaded):
    with pytest.raises(InputError, match="names no clients"):
        loaded({"x": IMAGES, "y": LABELS}, partition="natural")


@pytest.mark.parametrize(
    ("shape", "cause"), [((10**7, 8, 8), "10,000,000 records"), ((10**6, 512, 512, 3), "bytes of images")]
)
def test_too_much_is_refused_from_the_header_alone(tmp_path, shape, cause):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    np.savez(tmp_path / "huge.npz", y=(np.arange(10**6) % 2).astype(np.uint8))
    with zipfile.ZipFile(tmp_path / "huge.npz", "a") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(InputError, match=cause):
        load(DataSettings(source=str(tmp_path / "huge.npz"), image_size=512))


@pytest.mark.parametrize(
    ("name", "cause"), [("cut.npz", "not a whole .npz"), ("a.zip", "Unpack it"), ("a.xlsx", "Save it as")]
)
def test_files_that_are_no_data(tmp_path, name, cause):
    with pytest.raises(InputError, match="no file or folder"):
        load(DataSettings(source=str(tmp_path / name)))
    (tmp_path / name).write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match=cause):
        load(DataSettings(source=str(tmp_path / name)))
