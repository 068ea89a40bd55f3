import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.cells import cell_len

from attacker.audit.findings import summarize
from attacker.report.terminal import show
from tests.attacker.report import synthetic


def shown(evidence, console):
    report = summarize(evidence)
    show(report, console)
    text = console.file.getvalue()
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "…" not in text
    return report, text


def test_the_finding_comes_first_and_every_figure_is_whole(console):
    report, text = shown(synthetic.full(), console)
    assert text.index("An outsider") < text.index("Each client") < text.index("AUC of each attack")
    rows = [line.replace(" *", "").split() for line in text.splitlines()]
    for attack, result in report.attacks.items():
        results = (result, *(client.attacks[attack] for client in report.clients))
        assert [attack, *(f"{each.auc.value:.2f}" for each in results)] in rows


def test_a_thousand_clients_fit_a_screen_with_the_exposed_one_on_top(console):
    evidence = synthetic.plain(60_000, 1000, leak=0, idle_clients=tuple(f"idle{n}" for n in range(300)))
    evidence = replace(
        evidence, scores={"loss": evidence.margins + 9 * evidence.member * (evidence.clients == 777)}
    )
    _, text = shown(evidence, console)
    lines = text.splitlines()
    assert len(lines) < 50
    assert next(lines[index + 1] for index, line in enumerate(lines) if "──" in line).startswith("777 !")
    assert "296 more" in " ".join(text.split())


def test_names_are_neither_markup_nor_control_characters(console):
    _, text = shown(synthetic.awkward(), console)
    assert "[bold red]x[/oops] :smile:" in text
    assert "\\x1b[2J" in text
    assert not {"\x1b", "\u202e", "\udcff"} & set(text)


def test_one_client_gets_a_table_of_attacks_and_the_reason_for_its_gaps(console):
    _, text = shown(synthetic.plain(40, 1, client_names=("all",), member=np.arange(40) < 20), console)
    assert "loss *" in text
    assert "needs 50 held-out records" in " ".join(text.split())


def test_showing_a_report_imports_nothing_heavy():
    code = "import sys, attacker.report.terminal; print({'matplotlib', 'torch', 'scipy'} & set(sys.modules))"
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"
