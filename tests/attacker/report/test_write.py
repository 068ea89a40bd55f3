import base64
import csv
import io
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from PIL import Image

from attacker.audit.evidence import SourceEvidence
from attacker.audit.findings import summarize
from attacker.audit.results import Report
from attacker.report.text import page_name, spreadsheet_text, without_folders
from attacker.report.write import write_report
from tests.attacker.report import synthetic


def read(path):
    return path.read_text(encoding="utf-8")


def rows_of(folder):
    return list(csv.DictReader(io.StringIO(read(folder / "scores.csv"))))


def test_scores_read_back_exactly(full_run):
    evidence, rows = synthetic.full(), rows_of(full_run)
    assert list(rows[0]) == ["record", "client", "label", "member", *evidence.scores]
    assert [int(row["record"]) for row in rows] == evidence.records.tolist()
    assert [row["member"] == "1" for row in rows] == evidence.member.tolist()
    assert [float(row["loss"]) for row in rows] == evidence.scores["loss"].tolist()


def test_the_report_has_every_part_and_promises_nothing(full_run):
    assert re.findall("<h2>(.*?)</h2>", read(full_run / "report.html")) == [
        *("Clients", "Clients against attacks", "Attacks", "ROC curves", "Round by round", "Classes"),
        *("Most exposed records", "Shadow models", "Erosion", "Cost", "Notes", "Settings"),
    ]
    for page in full_run.rglob("*.html"):
        assert not re.search(r"\bsafe", read(page), re.IGNORECASE)
        assert "a server" in read(page)
        assert "needs 5,000 held-out records" in read(page)


def test_files_depend_neither_on_row_order_nor_on_the_users_plot_style(full_run, written):
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        shuffled = written(synthetic.take(synthetic.full(), np.random.default_rng(0).permutation(1200)))
        assert matplotlib.rcParams["text.usetex"]
    for path in full_run.rglob("*.*"):
        assert (shuffled / path.relative_to(full_run)).read_bytes() == path.read_bytes(), path.name


def test_a_clients_page_shows_no_other_client(written):
    names = ("alder", "birch", "cedar")
    evidence = synthetic.plain(
        300,
        3,
        planted=3,
        client_names=names,
        client_notes={name: f"Note on {name}." for name in names},
        record_names=tuple(f"/data/private/{names[row % 3]}{row}.png" for row in range(300)),
        idle_clients=("dogwood",),
        notes=("The file of alder was resized.",),
        settings={"data": {"wrong_labels": {"client": "alder"}}},
    )
    page = read(written(evidence) / "clients" / "birch.html")
    assert "Note on birch." in page
    assert not re.search('alder|cedar|dogwood|private|href="(?!data:)', page)
    records = {int(number) for number in re.findall(r"\b70\d{3}\b", page)}
    assert len(records) == 10
    assert records <= set(evidence.records[evidence.clients == 1])


def test_pages_show_only_the_base_names_of_paths(written):
    source = "/home/ann lee/ward 7/scans.npz"
    settings = {
        "data": {"source": source},
        "model": {"name": "C:\\Users\\ann lee\\net.py:build"},
        "options": {"files": ["/home/ann lee/a.txt", {"b": "/home/ann lee/b.txt"}], "api_key": "ann lee"},
        "service": {"secret_key": "ann lee", "access_key": "ann lee"},
    }
    evidence = synthetic.plain(
        100, 2, title=f"mlp on {source}", notes=(f"Read {source}.",), settings=settings
    )
    folder = written(evidence)
    for page in folder.rglob("*.html"):
        assert not re.search("ann lee|ward 7|/home|Users", read(page))
        assert "mlp on scans.npz" in read(page)
    assert "net.py:build" in read(folder / "report.html")


def test_folders_are_cut_from_sentences_but_attack_names_are_not():
    assert without_folders("combined/all read (/a/b/c.npz) 1 / 2") == "combined/all read (c.npz) 1 / 2"


@pytest.mark.parametrize("floats", [False, True])
def test_images_are_embedded_only_on_request(written, floats):
    evidence = synthetic.plain(60, 2)
    evidence = replace(evidence, records=np.arange(60)[::-1])
    assert not any("<img" in read(page) for page in written(evidence).rglob("*.html"))

    images = np.broadcast_to(np.arange(60, dtype=np.uint8)[:, None, None, None], (60, 4, 4, 3))
    folder = written(replace(evidence, images=images / np.float32(255) if floats else images))
    shown = re.findall(r'base64,([^"]*)"> (\d+)', read(folder / "clients" / "1.html"))
    assert len(shown) == 10
    for data, record in shown:
        assert Image.open(io.BytesIO(base64.b64decode(data))).getpixel((0, 0)) == (int(record),) * 3


def test_any_client_name_gets_its_own_file(awkward_run):
    files = [path.name for path in (awkward_run / "clients").iterdir()]
    assert len({name.lower() for name in files}) == len(synthetic.NAMES)
    assert all(re.fullmatch(r"[a-z0-9~_-]{1,60}\.html", name) for name in files)
    assert page_name("con") != "con.html"
    assert page_name(page_name("Ward").removesuffix(".html")) != page_name("Ward")
    assert len(Report.model_validate_json(read(awkward_run / "report.json")).clients) == len(files)


def test_names_are_no_formulas_in_a_spreadsheet(awkward_run):
    rows = rows_of(awkward_run)
    assert len(rows) == 1200
    assert (rows[2]["client"], rows[2]["name"]) == ("'=HYPERLINK(A1)", "'=HYPERLINK(A1).png")
    assert not any(row["label"].startswith("=") for row in rows)
    assert [spreadsheet_text(name) for name in ("+1+1", "-1+1", " @a", "\t=1", "-1")] == [
        *("'+1+1", "'-1+1", "' @a", "\\t=1", "-1")
    ]


def test_a_dollar_sign_in_a_plot_is_no_mathematics(written):
    evidence = synthetic.plain(100, 1)
    folder = written(replace(evidence, scores=evidence.scores | {"$\\oops{$": evidence.margins}))
    assert "$\\oops{$</text>" in read(folder / "report.html")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("records", [2, 7])
@pytest.mark.parametrize("score", [0.0, np.inf])
def test_tiny_tied_evidence_still_gives_a_report(written, records, score):
    evidence = synthetic.full(records, 3, member=np.arange(records) % 2 == 0, seconds={"attacks": 0.0})
    constant, nobody = np.full(records, score), np.zeros((1, records), bool)
    evidence = replace(
        evidence,
        margins=constant,
        scores={"loss": constant, "rmia-offline/distilled": constant},
        headline="loss",
        sources={"distilled": SourceEvidence(constant[None], nobody, nobody, np.ones(1), 0)},
        rounds=evidence.rounds[:1],
    )
    assert "could not tell" in read(written(evidence) / "report.html")


def test_report_json_is_missing_if_any_page_failed(tmp_path):
    evidence = synthetic.plain(100, 2)
    (tmp_path / "clients" / "1.html").mkdir(parents=True)
    with pytest.raises(OSError):
        write_report(evidence, summarize(evidence), tmp_path)
    assert not (tmp_path / "report.json").exists()
    assert not list(tmp_path.rglob("*.part"))
