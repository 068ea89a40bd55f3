import io

import pytest
from rich.console import Console

from attacker.audit.findings import summarize
from attacker.report.write import write_report
from tests.attacker.report import synthetic


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Writes the report of some evidence, and returns its folder."""

    def write(evidence):
        folder = tmp_path_factory.mktemp("run")
        write_report(evidence, summarize(evidence), folder)
        return folder

    return write


@pytest.fixture(scope="session")
def full_run(written):
    return written(synthetic.full())


@pytest.fixture(scope="session")
def awkward_run(written):
    return written(synthetic.awkward())


@pytest.fixture
def console():
    return Console(file=io.StringIO(), width=80, color_system=None)
