import socket
from pathlib import Path

import pytest

from tests.end_to_end.commands import Command, report_of, start_small

SAYS_WHERE = """
import os, ray

def says_where(message, context, call_next):
    with open(os.environ["PLUG_IN_NOTES"], "a") as notes:
        notes.write(f"{ray.get_runtime_context().get_node_id()}\\n")
    return call_next(message, context)
"""


@pytest.fixture
def cluster(tmp_path):
    command = Command(tmp_path, program=Path(__file__).with_name("cluster.py"))
    address = tmp_path / "address"
    try:
        assert command.wait_until(lambda: address.exists() and address.read_text()), command.output
        yield address.read_text()
    finally:
        (tmp_path / "stop").touch()
        command.finish()


def test_a_run_spreads_over_a_cluster_and_leaves_it_running(tmp_path, cluster):
    too_much = start_small(tmp_path, {"runtime": {"address": cluster, "threads": 64}}, out="too much").finish(
        1
    )
    assert "64" in too_much.output

    (tmp_path / "mod.py").write_text(SAYS_WHERE)
    own = {"runtime": {"address": cluster}, "federation.client_mods": ["mod.py:says_where"]}
    start_small(tmp_path, own | {"shadows": {"federated": {"count": 2}, "shapool": {}}}).finish()
    assert len(set((tmp_path / "notes").read_text().split())) == 2
    assert "rmia-online/shapool" in report_of(tmp_path / "run")["attacks"]


def test_an_address_that_does_not_answer_ends_the_run(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        command = start_small(tmp_path, {"runtime.address": f"127.0.0.1:{closed.getsockname()[1]}"})
        assert "No Ray cluster answers" in command.finish(1).output
