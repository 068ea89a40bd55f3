"""What can be found wrong with settings and data without PyTorch, and so within a second."""

from pathlib import Path

from attacker.audit.naming import attack_names, headline_problems
from attacker.audit.settings import Settings
from attacker.shadows.settings import shadow_records
from fl.data.dataset import Dataset
from fl.data.sources import load
from fl.data.split import split_problems
from fl.errors import InputError
from pool.settings import fit_problems

STAGES = {"resnet18": 4, "vgg16": 5, "wrn28-10": 3, "mlp": 3}
QUICK_BYTES = 64 * 2**20
FEWEST_AUXILIARY = 64


def shadow_problems(settings: Settings, dataset: Dataset, stages: int | None) -> list[str]:
    shadows, problems = settings.shadows, []
    records = min(len(dataset), settings.data.limit or len(dataset))
    auxiliary = records - min(records, settings.data.candidates or records)
    if shadows.shapool and stages:
        paired = shadow_records(records, auxiliary, settings.data.member_fraction)
        size = auxiliary if shadows.shapool.reading == "forked" else paired
        problems += fit_problems(shadows.shapool, stages, size, settings.training.batch_size)
    if shadows.distilled and auxiliary < FEWEST_AUXILIARY:
        problems.append(
            f"shadows.distilled trains on records that are no candidates, and there are {auxiliary}. "
            f"Lower data.candidates to leave at least {FEWEST_AUXILIARY}."
        )
    if shadows.masked and shadows.masked.layers == "convolutions" and settings.model.name == "mlp":
        problems.append("shadows.masked.layers is 'convolutions', but an mlp has none. Use 'last'.")
    if settings.privacy.record and (shadows.shapool or shadows.distilled):
        problems.append(
            "Pools and distilled shadows cannot be trained with DP-SGD. With privacy.record, "
            "set 'shadows={federated: {}}': those share the target's defences."
        )
    sources = {name: name != "distilled" for name in shadows.named}
    return problems + headline_problems(attack_names(sources, dataset.is_images), settings.attacks.headline)


def quick_problems(settings: Settings) -> list[str]:
    """To join a message about faulty keys. Data that is slow to read is left until those are mended."""
    source = Path(settings.data.source)
    is_small = source.suffix == ".npz" and source.is_file() and source.stat().st_size < QUICK_BYTES
    if settings.released or not (
        settings.data.source == "digits" or is_small or (source.is_absolute() and not source.exists())
    ):
        return []
    try:
        dataset = load(settings.data)
    except InputError as error:
        return list(error.problems)
    data = settings.data.given_clients(dataset.clients is not None)
    return split_problems(dataset, data) + shadow_problems(settings, dataset, STAGES.get(settings.model.name))
