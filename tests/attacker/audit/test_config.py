import re
from pathlib import Path

import pytest

from attacker.audit.checks import STAGES
from attacker.audit.config import PRESETS, dump_settings, load_settings, parse_yaml, preset_names, sections
from attacker.audit.settings import Settings
from attacker.sweep import expand
from fl.errors import InputError
from fl.models.build import NETWORKS, build_model
from fl.models.settings import ModelSettings

CLEAN = "seed: 3\ntraining:\n  learning_rate: 0.0001\nshadows:\n  central: {}\n"


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_survives_the_run_folder(name, tmp_path):
    settings = load_settings(name)
    (tmp_path / "config.yaml").write_text(dump_settings(settings))
    assert load_settings(tmp_path / "config.yaml") == settings
    assert settings.shadows.federated
    assert settings.shadows.shapool


def test_an_override_replaces_what_stands_at_its_key():
    assert not load_settings("demo", ["shadows={}"]).shadows.named
    assert load_settings("demo", ["federation.strategy_options={eta: 1e-4}"]).federation.strategy_options == {
        "eta": 1e-4
    }


def test_a_preset_pointed_at_other_data_does_not_alter_it():
    assert load_settings("demo").data.wrong_labels
    assert load_settings("demo", ["data.source=own.npz"]).data.wrong_labels is None
    assert load_settings(PRESETS / "demo.yaml", ["data.source=own.npz"]).data.wrong_labels is None
    assert load_settings("cifar10-cpu", ["data.source=own.npz"]).data.limit is None
    assert load_settings("cifar10-cpu", ["data.source=CIFAR-10"]) == load_settings("cifar10-cpu")


def test_paths_in_a_file_of_variants_count_from_its_folder(tmp_path):
    (tmp_path / "variants.yaml").write_text("a: {data.source: a.npz}\nb: {data: {source: b.npz}}\n")
    runs = expand("demo", [], [str(tmp_path / "variants.yaml")])
    assert [own.data.source for own in runs.values()] == [str(tmp_path / f"{name}.npz") for name in "ab"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.0001", "1e-4").encode(),
        CLEAN.replace("central: {}", "central:").encode(),
    ],
)
def test_a_file_as_people_save_it(saved, tmp_path):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert load_settings(tmp_path / "saved.yaml") == load_settings(tmp_path / "clean.yaml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\nseed: 2\n", "given twice"),
        ("data:\n\tlimit: 5\n", "tabs"),
        ("Seed: 1\n", "Did you mean seed"),
        ("data: {source: 2024-13-45}\n", "Put text in quotes"),
        ("attacks: {res_mia: {factors: [4, 2]}}\n", "larger than the one before"),
    ],
)
def test_an_unclear_file_gets_its_cause(text, cause, tmp_path):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_settings(tmp_path / "own.yaml")


def test_the_quick_checks_know_each_networks_stages():
    built = {name: build_model(ModelSettings(name=name, width=2), (3, 8, 8), 2) for name in NETWORKS}
    assert {name: len(network.stages) for name, network in built.items()} == STAGES


def leaves(section, prefix=""):
    for name, field in section.model_fields.items():
        if inner := sections(section).get(name):
            yield from leaves(inner, f"{prefix}{name}.")
        else:
            default = "required" if field.is_required() else field.get_default(call_default_factory=True)
            yield prefix + name, list(default) if isinstance(default, tuple) else default


def test_the_manual_lists_every_setting_with_its_default():
    page = (Path(__file__).parents[3] / "docs/settings.md").read_text()
    page = page.partition("## All settings")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([\w.]+)` \| `?([^|`]*)`? \|", page, re.MULTILINE)
    assert {key: parse_yaml(default, key) for key, default in rows} == dict(leaves(Settings))
