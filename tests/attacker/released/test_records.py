import numpy as np
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder
from torchvision.transforms import Resize

from attacker.released.records import load_sides
from attacker.released.settings import ReleasedSettings
from fl.data.settings import DataSettings
from fl.errors import InputError

IMAGES = np.random.default_rng(0).integers(256, size=(6, 5, 5, 3), dtype=np.uint8)
FIRST, SECOND = {"x": IMAGES[:3], "y": [0, 1, 1]}, {"x": IMAGES[3:], "y": [1, 0, 0]}


@pytest.fixture
def sides(tmp_path):
    def save(name, content):
        if isinstance(content, str):
            (tmp_path / f"{name}.csv").write_text(content)
            return str(tmp_path / f"{name}.csv")
        np.savez(tmp_path / f"{name}.npz", **content)
        return str(tmp_path / f"{name}.npz")

    def save_and_load(members, held_out, **settings):
        paths = {"members": save("members", members), "held_out": save("held_out", held_out)}
        return load_sides(ReleasedSettings(model="w.pt", **paths, **settings), DataSettings())

    return save_and_load


def test_both_sides_share_one_numbering(sides):
    dataset, member = sides(
        FIRST | {"y": ["dog", "eel", "dog"], "client": ["b", "c", "c"]},
        SECOND | {"y": ["cat", "dog", "dog"], "client": ["a", "b", "c"]},
    )
    assert member.tolist() == [True] * 3 + [False] * 3 and np.array_equal(dataset.inputs, IMAGES)
    assert dataset.class_names == ("cat", "dog", "eel") and dataset.labels.tolist() == [1, 2, 1, 0, 1, 1]
    assert dataset.client_names == ("a", "b", "c") and dataset.clients.tolist() == [1, 2, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("members", "held_out", "classes", "expected"),
    [
        ({"y": [0, 4, 4]}, {"y": [4, 2, 0]}, None, [0, 4, 4, 4, 2, 0]),
        ({"y": [-1, 1, 1]}, {"y": [1, 1, -1]}, None, [0, 1, 1, 1, 1, 0]),
        ({"y": [1, 2, 2]}, {"y": [2, 2, 1]}, [1, 2, 3], [0, 1, 1, 1, 1, 0]),
        ({}, {}, ["cat", "dog", "eel"], [0, 1, 1, 1, 0, 0]),
        ({"classes": ["z", "a"]}, {"y": ["a", "a", "z"]}, None, [0, 1, 1, 1, 1, 0]),
        ({"classes": ["z", "a"]}, {}, ["a", "z"], [1, 0, 0, 0, 1, 1]),
        ({"classes": ["z", "a"]}, {"classes": ["a", "z"]}, ["z", "a"], [0, 1, 1, 0, 1, 1]),
    ],
)
def test_a_label_is_the_position_of_the_models_output(sides, members, held_out, classes, expected):
    dataset, _ = sides(FIRST | members, SECOND | held_out, classes=classes)
    assert dataset.labels.tolist() == expected and dataset.client_names == ("all",)


def test_a_table_reaches_the_model_as_saved(sides):
    dataset, _ = sides("z,label,a\n10,0,0.5\n20,1,true\n", "a;z;label\n2,5;30;1\n")
    assert dataset.inputs.tolist() == [[10, 0.5], [20, 1], [30, 2.5]]


def test_folders_give_what_torchvision_trained_on(tmp_path):
    for number, name in enumerate(["in/10/a", "in/2/b", "in/Z/c", "in/a/d", "out/2/e"]):
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(IMAGES[number]).resize((9 + number, 30)).save(tmp_path / f"{name}.jpg")
    released = ReleasedSettings(model="w.pt", members=str(tmp_path / "in"), held_out=str(tmp_path / "out"))
    with pytest.raises(InputError, match=r"data\.image_size"):
        load_sides(released, DataSettings())
    dataset, _ = load_sides(released, DataSettings(image_size=4))
    trained = ImageFolder(tmp_path / "in", Resize((4, 4)))
    assert dataset.labels.tolist() == [*trained.targets, trained.class_to_idx["2"]]
    assert np.array_equal(dataset.inputs[:4], [np.asarray(image) for image, _ in trained])
    assert dataset.record_names[-1] == "held_out/2/e.jpg"


def test_a_copy_of_a_member_was_trained_on(sides):
    dataset, member = sides(FIRST, SECOND | {"x": IMAGES[[3, 0, 5]]})
    assert member.tolist() == [True, True, True, False, True, False]
    assert "not judged" in dataset.notes[0]


@pytest.mark.parametrize(
    ("members", "held_out", "cause"),
    [
        (FIRST, FIRST, "3 of the 3 records"),
        (FIRST | {"x_test": IMAGES[3:], "y_test": [0, 0, 1]}, SECOND, "several splits"),
        (FIRST | {"client": [1, 1, 2]}, SECOND, "held_out.npz names no clients"),
        (FIRST | {"client": [1, 1, 2]}, SECOND | {"client": ["c1"] * 3}, "No client has both"),
        (FIRST | {"classes": ["a", "b"]}, SECOND | {"classes": ["b", "a"]}, "different classes"),
        (FIRST | {"x": IMAGES[:3] / 64 - 2}, SECOND | {"x": IMAGES[3:] / 64 - 2}, "model.input_mean"),
        (FIRST, "a,label\n1,0\n", "a table, the other images"),
        ("a,b,label\n1,2,1\n", "a,label\n1,0\n", "has the columns b"),
        ("a,label\nred,1\n", "a,label\n1,0\n", "'red' in column 'a'"),
        ("a,label\n1,1\n,0\n", "a,label\n1,0\n", "row 3, has nothing in column 'a'"),
    ],
)
def test_faults_name_their_cause(sides, members, held_out, cause):
    with pytest.raises(InputError, match=cause):
        sides(members, held_out)
