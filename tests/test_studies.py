import pytest

from attacker.audit.checks import STAGES
from attacker.audit.naming import attack_names
from benchmarks.study import STUDIES, variants_of
from pool.settings import fit_problems


@pytest.mark.parametrize("size", ["cpu", "full"])
@pytest.mark.parametrize("name", STUDIES)
def test_each_variant_can_run_and_makes_the_attacks_that_its_table_shows(name, size):
    study = STUDIES[name]
    for label, settings in variants_of(study, size, {}).items():
        made = attack_names({source: source != "distilled" for source in settings.shadows.named}, erodes=True)
        assert set(study["variants"][label].get("attacks") or study["attacks"]) <= set(made), label
        if pools := settings.shadows.shapool:
            records = (settings.data.limit or 60_000) // 2
            assert not fit_problems(pools, STAGES[settings.model.name], records, 64), label
