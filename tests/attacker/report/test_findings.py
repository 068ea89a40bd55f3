import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from attacker.audit.evidence import Guarantee, SourceEvidence
from attacker.audit.findings import summarize
from attacker.audit.results import Report
from attacker.report.wording import client_finding, epsilon, finding
from fl.errors import RunError
from tests.attacker.report import synthetic


def test_json_has_the_documented_shape_and_reads_back():
    evidence = synthetic.full()
    report = summarize(evidence)
    written = json.loads(report.model_dump_json(), parse_constant=pytest.fail)

    assert Report.model_validate_json(report.model_dump_json()) == report
    assert (written["format"], written["headline"]) == (1, "combined/federated")
    assert written["epsilon_lower_bound"] > 0
    assert written["model"]["member_accuracy"] == evidence.correct[evidence.member].mean()
    assert written["model"]["held_out_accuracy"] == evidence.correct[~evidence.member].mean()
    assert written["seconds"] == evidence.seconds
    assert list(written["attacks"]) == list(evidence.scores)
    loss = written["attacks"]["loss"]
    assert set(loss["auc"]) == set(loss["tpr_at_fpr"]["0.01"]) == {"value", "low", "high"}
    assert set(loss["fpr_at_tpr"]) == {"0.8"}
    assert loss["tpr_at_fpr"]["0.001"] is None


def test_clients_and_classes_are_slices_of_the_same_scores():
    evidence = synthetic.plain()
    report = summarize(evidence)
    results = [(evidence.clients == int(each.id), each, each.attacks["loss"]) for each in report.clients]
    results += [(evidence.labels == int(each.name), each, each.result) for each in report.classes]
    assert len(results) == 20
    for rows, group, result in results:
        member = evidence.member[rows]
        assert (group.members, group.held_out) == (member.sum(), (~member).sum())
        assert result.auc.value == pytest.approx(roc_auc_score(member, evidence.margins[rows]))


@pytest.mark.parametrize("weighted", [False, True])
def test_the_order_of_rows_changes_nothing(weighted):
    evidence = synthetic.full(match_classes=weighted)
    evidence = replace(evidence, scores={name: scores.round(1) for name, scores in evidence.scores.items()})
    order = np.random.default_rng(0).permutation(1200)
    assert summarize(synthetic.take(evidence, order)) == summarize(evidence)


def test_a_planted_leak_is_named():
    report = summarize(synthetic.plain(planted=2))
    assert [client.id for client in report.exposed_clients] == ["0"]
    assert finding(report)[0].startswith("An outsider can tell")
    assert "Client 0 is more exposed" in finding(report)[-1]


def test_a_leak_in_one_client_leads_the_finding_when_the_pooled_figures_miss_it():
    evidence = synthetic.plain(6000, 100, leak=0, seed=1)
    scores = np.where(evidence.clients == 0, evidence.member / 10, evidence.margins)
    assert "but it did for some" in finding(summarize(replace(evidence, scores={"loss": scores})))[0]


def test_no_leak_comes_out_at_chance_under_label_skew():
    """Scores follow the class alone, and each client holds few classes."""
    alarms = 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        mixes = random.dirichlet(np.full(10, 0.1), 10)
        labels = random.multinomial(1, mixes[np.arange(1200) % 10]).argmax(axis=1)
        scores = {"loss": labels + random.normal(0, 0.3, 1200)}
        report = summarize(synthetic.plain(seed=seed + 1000, labels=labels, scores=scores))
        alarms += "could not tell" not in finding(report)[0] or report.epsilon_lower_bound > 0
    assert alarms <= 9  # four tests, of which none should fire much above 2.5% of the time


def test_a_weak_headline_does_not_reassure():
    evidence = synthetic.plain(leak=2)
    noise = np.random.default_rng(5).random(1200)
    report = summarize(replace(evidence, scores={"loss": noise, "rmia-online/file": evidence.margins}))
    assert report.headline == "loss"
    for sentences in (finding(report), client_finding(report, report.clients[0])):
        assert "another attack did" in sentences[0]
        assert "rmia-online/file reaches" in " ".join(sentences)


def test_a_few_certain_members_are_a_leak_even_at_an_auc_of_chance():
    evidence = synthetic.plain(4000, leak=0)
    scores = evidence.margins + evidence.member * np.select(
        [evidence.labels == 0, evidence.labels == 1], [9, -9]
    )
    assert "pick out a few" in finding(summarize(replace(evidence, scores={"loss": scores})))[0]


def test_a_backward_attack_is_not_called_private():
    assert "no sign of privacy" in " ".join(finding(summarize(synthetic.plain(leak=-1))))


def test_clients_without_both_sides_have_a_reason_in_place_of_a_result():
    evidence = synthetic.plain(400, 4, client_names=tuple("abcdefg"), idle_clients=("f", "g"))
    member = np.select([evidence.clients == 0, evidence.clients == 1], [True, False], evidence.member)
    report = summarize(replace(evidence, member=member))
    assert {client.id: client.no_result for client in report.clients if not client.attacks} == {
        "a": "none of its judged records was held out",
        "b": "none of its judged records is a member",
        "e": "none of its records was judged",
        "f": "it never took part in a round",
        "g": "it never took part in a round",
    }


def test_epsilon_needs_fair_coins():
    assert summarize(synthetic.plain(fair_coins=False)).epsilon_lower_bound is None


def test_accountant_and_audit_stand_side_by_side():
    guarantees = (Guarantee("record", 0.5, 1e-5), Guarantee("client", np.inf, 1e-5))
    text = " ".join(epsilon(summarize(synthetic.plain(leak=3, guarantees=guarantees))))
    assert "ε ≤ 0.50 per record" in text
    assert "contradicts" in text
    assert "no bound per client" in text


def lopsided(**fields):
    """No leak; but scores follow the client, and so does the share of members."""
    evidence = synthetic.plain(4000, 2, leak=0, fair_coins=False, **fields)
    member = np.random.default_rng(7).random(4000) < np.where(evidence.clients == 0, 0.8, 0.2)
    return replace(evidence, member=member, scores={"loss": evidence.margins - 3 * evidence.clients})


def test_weights_also_match_the_mix_of_clients():
    report = summarize(lopsided(match_classes=True))
    assert report.result.auc.low < 0.5 < report.result.auc.high
    assert not report.confounded


def test_unweighted_unlike_sides_are_said_first():
    assert "differ in their mix" in finding(summarize(lopsided()))[0]
    assert not summarize(synthetic.plain(fair_coins=False)).confounded


def test_members_of_a_class_with_no_held_out_records_are_left_out():
    evidence = synthetic.plain(4000, 1, leak=0, match_classes=True)
    lone = evidence.labels < 3
    report = summarize(
        replace(evidence, member=evidence.member | lone, scores={"loss": evidence.margins + 9 * lone})
    )
    assert report.unmatched == lone.sum()
    assert report.result.verdict == "undetected"


def test_sides_with_nothing_in_common_are_flagged():
    evidence = synthetic.plain(400, 2, fair_coins=False)
    member = evidence.clients == 0
    assert summarize(replace(evidence, member=member, match_classes=True)).confounded


def test_a_blind_check_that_separates_is_said_first():
    evidence = synthetic.plain()
    fooled = summarize(replace(evidence, blind_scores=evidence.margins))
    assert "never saw the model" in finding(fooled)[0]
    assert "never saw the model" in client_finding(fooled, fooled.clients[0])[0]
    assert finding(summarize(replace(evidence, blind_scores=np.zeros(1200))))[0].startswith("An outsider")


def test_most_exposed_records_are_the_clients_top_members():
    evidence = synthetic.plain()
    own = evidence.clients == 4
    top = sorted(
        zip(evidence.margins[own & evidence.member], evidence.records[own & evidence.member], strict=True)
    )
    listed = summarize(evidence).clients[4].most_exposed
    assert [each.record for each in listed] == [record for _, record in top[:-11:-1]]
    assert listed[-1].held_out_above == (evidence.margins[own & ~evidence.member] >= top[-10][0]).sum()


def test_sources_are_compared_with_the_target():
    evidence = synthetic.full()
    like = evidence.sources["federated"]
    out_only = SourceEvidence(like.margins, like.correct, np.zeros_like(like.member), np.ones(4), None)
    sources = summarize(replace(evidence, sources=evidence.sources | {"distilled": out_only})).sources
    assert sources["federated"].consistency > sources["shapool"].consistency > sources["central"].consistency
    assert sources["federated"].model.member_accuracy == pytest.approx(like.correct[like.member].mean())
    assert sources["distilled"].consistency is sources["distilled"].model.member is None
    assert sources["distilled"].held_out_consistency > 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"member": np.ones(1200, bool)}, "needs some of both"),
        ({"scores": {"loss": np.full(1200, np.nan)}}, "loss"),
    ],
)
def test_evidence_that_cannot_be_judged_fails_the_run(fields, message):
    with pytest.raises(RunError, match=message):
        summarize(synthetic.plain(**fields))


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[3] / "docs" / "reading-a-report.md").read_text(encoding="utf-8")
    schema = Report.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert {key for key in keys if f"`{key}`" not in manual and f'"{key}"' not in manual} == set()
