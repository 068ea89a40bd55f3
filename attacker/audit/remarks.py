"""What a report says of how its audit was made."""

from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from attacker.attacks.combined import FEWEST_RECORDS, can_learn
from attacker.attacks.table import ShadowTable
from attacker.audit.settings import Settings
from attacker.shadows.settings import shadow_records

if TYPE_CHECKING:  # `score` must not import PyTorch
    from fl.plan import Plan


def title(settings: Settings, clients: int) -> str:
    counted = f"{clients:,} client{'s' * (clients != 1)}"
    if settings.released:
        return f"{PurePath(settings.released.model).name}, trained elsewhere, {counted}"
    model, strategy = (
        name.rpartition(":")[2] for name in (settings.model.name, settings.federation.strategy)
    )
    defences = [f"{unit}-level DP" for unit in ("client", "record") if getattr(settings.privacy, unit)]
    return ", ".join((f"{model} on {PurePath(settings.data.source).name}", strategy, *defences, counted))


def notes(
    settings: Settings, plan: "Plan", facts: dict[str, Any], tables: dict[str, ShadowTable]
) -> tuple[str, ...]:
    split, found = plan.split, list(plan.dataset.notes)
    if not plan.dataset.is_images:
        found.append(
            "Res-MIA is left out: it lowers an image's resolution, and these records are rows of a table."
        )
    if plan.dataset.clients is not None and settings.data.partition != "natural":
        found.append(
            "The data names its own clients, but the settings dealt its records to new ones. The clients "
            "here are not those of the data: set data.partition=natural before you send anyone a page."
        )
    if copies := int((split.originals != np.arange(len(split.originals))).sum()):
        treatment = (
            "None of those is judged" if settings.released else "Each set is judged once, and stays out of ε"
        )
        found.append(f"{copies:,} records are exact copies of others. {treatment}.")
    records, data = int(split.in_use.sum()), settings.data
    size = shadow_records(records, records - len(split.candidates) - copies, data.member_fraction)
    if tables and not 0.8 < size / (records * data.member_fraction) < 1.25:
        found.append(
            f"Each shadow trained on about {size:,} records and the target on "
            f"{records * data.member_fraction:,.0f}, which weakens the attacks. "
            "Lower data.candidates to make them alike."
        )
    if facts.get("rounds_skipped"):
        found.append(f"The strategy left the model unchanged in {facts['rounds_skipped']} of the rounds.")
    return (*found, *shadow_notes(tables))


def shadow_notes(tables: dict[str, ShadowTable]) -> list[str]:
    return [
        f"combined/{name} equals RMIA: to learn, it needs two pairs of shadows and {FEWEST_RECORDS} records."
        for name, table in tables.items()
        if table.online and not can_learn(table)
    ]


def client_notes(settings: Settings) -> dict[str, str]:
    wrong = None if settings.released else settings.data.wrong_labels
    if wrong is None:
        return {}
    return {
        wrong.client: f"{wrong.fraction:.0%} of its labels were made wrong on purpose, before the coin, "
        "to show what an exposed client looks like."
    }
