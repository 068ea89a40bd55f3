import numpy as np
import pytest
from PIL import Image

from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.errors import InputError


def save(root, name, image=None, **options):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (image or Image.new("RGB", (6, 6), (10, 20, 30))).save(root / name, **options)


def tree(root, *names, **settings):
    for name in names:
        save(root, name)
    return load(DataSettings(source=str(root), **settings))


def named(names, numbers):
    return [names[number] for number in numbers]


def test_mixed_files_become_alike_and_clutter_is_skipped(tmp_path):
    save(tmp_path, "a/0.JPG", Image.new("CMYK", (90, 30), (127, 127, 127, 0)))
    save(tmp_path, "a/1.png", Image.fromarray(np.full((5, 9), 128 * 257, np.uint16)))
    save(tmp_path, "a/2.gif", Image.new("L", (12, 12), 128).convert("P"))
    save(tmp_path, "b/3.png", Image.new("RGBA", (3, 3), (0, 0, 0, 127)))
    save(tmp_path, "b/4.TIFF", Image.new("F", (7, 7), 0.502))
    save(tmp_path, "b/.ipynb_checkpoints/3.png")
    save(tmp_path, "__MACOSX/b/3.png")
    for clutter in (".DS_Store", "a/._0.JPG", "b/Thumbs.db", "README.txt"):
        (tmp_path / clutter).write_text("clutter")
    dataset = tree(tmp_path, image_size=8)
    assert dataset.record_names == ("a/0.JPG", "a/1.png", "a/2.gif", "b/3.png", "b/4.TIFF")
    assert dataset.inputs.shape == (5, 8, 8, 3)
    assert np.abs(dataset.inputs.astype(int) - 128).max() <= 2
    assert tree(tmp_path).inputs.shape == (5, 64, 64, 3)


def test_images_of_one_size_keep_their_pixels(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(300, 4, 6), dtype=np.uint8)
    for number, image in enumerate(images):
        save(tmp_path, f"{number // 150}/{number:03}.png", Image.fromarray(image))
    for limit in (0, 1):
        dataset = tree(tmp_path, stream_above_mb=limit)
        assert np.array_equal(dataset.inputs, images[..., None]) and not dataset.notes


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    save(tmp_path, "a/0.png", Image.fromarray(np.array([[1, 2], [3, 4]], np.uint8)), exif=exif)
    save(tmp_path, "b/0.png", Image.new("L", (2, 2)))
    assert tree(tmp_path).inputs[0].ravel().tolist() == [4, 3, 2, 1]


def test_splits_are_joined_and_are_not_clients(tmp_path):
    dataset = tree(tmp_path, "test/Cat/0.png", "Train/cat/0.png", "Train/dog/0.png", "valid/DOG/0.png")
    assert dataset.record_names == ("Train/cat/0.png", "Train/dog/0.png", "valid/DOG/0.png", "test/Cat/0.png")
    assert dataset.labels.tolist() == [0, 1, 1, 0] and dataset.clients is None


def test_siblings_that_differ_in_case_stay_apart(tmp_path):
    save(tmp_path, "A/0.png")
    if (tmp_path / "a").exists():
        pytest.skip("this file system ignores case")
    assert tree(tmp_path, "a/0.png").class_names == ("A", "a")


@pytest.mark.parametrize(
    "layout", ["{client}/{label}", "{client}/train/{label}", "train/{client}/{label}", "all/{client}/{label}"]
)
def test_a_folder_per_client(tmp_path, layout):
    records = [("North", "cat"), ("North", "dog"), ("Süd", "dog")]
    names = [f"{layout.format(client=client, label=label)}/0.png" for client, label in records]
    dataset = tree(tmp_path, *names, partition="natural")
    assert named(dataset.client_names, dataset.clients) == ["North", "North", "Süd"]
    assert named(dataset.class_names, dataset.labels) == ["cat", "dog", "dog"]


def test_tiny_imagenet(tmp_path):
    save(tmp_path, "val/images/val_0.JPEG")
    (tmp_path / "val/val_annotations.txt").write_text("val_0.JPEG\tn02\t0\t32\t44\t62\n")
    dataset = tree(
        tmp_path, "train/n01/images/n01_0.JPEG", "train/n02/images/n02_0.JPEG", "test/images/t.JPEG"
    )
    assert named(dataset.class_names, dataset.labels) == ["n01", "n02", "n02"]
    assert dataset.clients is None


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ((), "holds no images"),
        (("0.png", "1.png"), "in no class's folder"),
        (("train/0.png", "test/0.png"), "in no class's folder"),
        (("a/0.png", "b/more/0.png"), "different depths"),
        (("cat/tom/0.png", "dog/rex/0.png"), "may be classes with subfolders, or clients"),
        (("a/b/c/0.png", "d/e/f/0.png"), "nested too deeply"),
    ],
)
def test_unclear_layouts_are_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        tree(tmp_path, *names)


@pytest.mark.parametrize(("name", "kept"), [("empty.png", 0), ("cut.png", 200), ("phone.HEIC", 0)])
def test_an_unreadable_image_is_named(tmp_path, name, kept):
    noise = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    save(tmp_path, "a/0.png", Image.fromarray(noise))
    (tmp_path / "a" / name).write_bytes((tmp_path / "a/0.png").read_bytes()[:kept])
    with pytest.raises(InputError, match=name):
        tree(tmp_path, "b/0.png")
