from dataclasses import replace

import numpy as np
import pytest
import yaml

from attacker.audit.evidence import Guarantee
from attacker.audit.findings import summarize
from attacker.report.compare import compare
from attacker.report.comparison import line_up
from attacker.report.runs import read_runs
from fl.errors import InputError
from tests.attacker.report import synthetic


@pytest.fixture
def run(tmp_path):
    def finish(name, evidence, **settings):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        (folder / "report.json").write_text(summarize(evidence).model_dump_json(), encoding="utf-8")
        if settings:
            (folder / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
        return folder

    return finish


def test_both_outputs_show_leakage_epsilon_and_only_the_settings_that_differ(run, tmp_path, console):
    private = synthetic.plain(leak=0.1, guarantees=(Guarantee("client", 4.0, 1e-5),))
    folders = [
        run("open", synthetic.plain(), rounds=15, model={"name": "/home/ann/a.py:net"}),
        run("private", private, rounds=15, model={"name": "mlp"}, noise=1.5),
    ]
    page = compare(folders, tmp_path / "out", console)
    assert page == tmp_path / "out" / "compare.html"
    for text in (page.read_text(encoding="utf-8"), console.file.getvalue()):
        assert "learns less from private than from open" in text
        assert f"{summarize(private).result.auc.value:.3f}" in text
        assert "ε ≤ 4.00 per client" in text
        assert "a.py:net" in text and "unset" in text and "/home/ann" not in text
    assert list(line_up(read_runs(folders)).settings) == ["model.name", "noise"]


def test_seeds_are_grouped_and_ranked_by_their_mean(run, tmp_path, console):
    folders = [
        run(f"{strategy}/{seed}", synthetic.plain(leak=leak, seed=seed), seed=seed, strategy=strategy)
        for strategy, leak in (("FedAvg", 1.5), ("Krum", 0.3))
        for seed in range(3)
    ]
    comparison = line_up(read_runs(folders))
    first, second = comparison.groups
    assert [each.name for each in second.runs] == ["Krum/0", "Krum/1", "Krum/2"]
    assert first.auc.value == pytest.approx(np.mean([each.result.auc.value for each in first.runs]))
    assert "less from runs 4, 5, 6 (strategy=Krum)" in comparison.finding[0]
    assert "Means over seeds" in compare(folders, tmp_path, console).read_text(encoding="utf-8")
    assert "only in their seed" in line_up(read_runs(folders[:3])).finding[0]


def test_a_seed_that_was_run_twice_is_no_group(run):
    comparison = line_up(read_runs([run(name, synthetic.plain(), seed=0) for name in "ab"]))
    assert not comparison.groups
    assert "overlap" in comparison.finding[0]


def test_one_model_scored_under_two_seeds_is_no_group(run):
    folders = [run(str(seed), synthetic.plain(seconds={}), seed=seed) for seed in range(2)]
    assert not line_up(read_runs(folders)).groups


def test_differing_headlines_are_compared_on_a_common_attack(run, tmp_path, console):
    evidence = synthetic.full()
    fewer = {name: scores for name, scores in evidence.scores.items() if "/" not in name or "central" in name}
    folders = [run("a", evidence), run("b", replace(evidence, scores=fewer, headline="rmia-online/central"))]
    compare(folders, tmp_path, console)
    assert "headline attacks differ, so all are compared on combined/central" in " ".join(
        console.file.getvalue().split()
    )


def test_a_run_that_only_fools_the_headline_is_pointed_out(run):
    evidence = synthetic.plain()
    masked = replace(evidence, scores={"loss": np.zeros(1200), "entropy": evidence.margins})
    comparison = line_up(read_runs([run("open", evidence), run("masked", masked)]))
    assert comparison.finding[-1].startswith("In masked, another attack finds")


def test_runs_with_no_common_attack_are_not_ranked(run, tmp_path, console):
    evidence = synthetic.plain(30, 3)
    other = replace(
        evidence, scores={"entropy": evidence.margins}, headline="entropy", client_names=tuple("xyz")
    )
    compare([run("a", evidence), run("b", other)], tmp_path, console)
    assert "cannot be ranked" in console.file.getvalue()


def test_every_folder_that_is_no_finished_run_is_named(run, tmp_path, console):
    good, cut, newer, garbled = (
        run(name, synthetic.plain(100, 2)) for name in ("good", "cut", "newer", "garbled")
    )
    (cut / "report.json").write_text("{")
    (newer / "report.json").write_bytes(
        (good / "report.json").read_bytes().replace(b'"format":1', b'"format":2')
    )
    (garbled / "config.yaml").write_text("a: [")
    bad = [tmp_path / "absent", good / "report.json", cut, newer, garbled]
    with pytest.raises(InputError) as caught:
        compare([good, *bad], tmp_path / "out", console)
    assert all(str(folder) in problem for folder, problem in zip(bad, caught.value.problems, strict=True))
    assert not (tmp_path / "out").exists()


def test_the_output_must_be_a_folder(run, console):
    folder = run("a", synthetic.plain(100, 2))
    with pytest.raises(InputError, match="is a file"):
        compare([folder], folder / "report.json", console)
