"""Evidence with a known leak, made without training."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from attacker.audit.evidence import ErosionEvidence, Evidence, Guarantee, RoundEvidence, SourceEvidence

FREE = ("loss", "confidence", "entropy", "modified-entropy", "res-mia")
KINDS = ("lira-online", "lira-offline", "rmia-online", "rmia-offline", "combined")
SOURCES = ("shapool", "central", "federated")


def plain(
    records: int = 1200,
    clients: int = 10,
    leak: float = 1.0,
    planted: float = 0.0,
    seed: int = 0,
    **fields: Any,
) -> Evidence:
    """Members score `leak` standard deviations higher, and those of client 0 `planted` more."""
    random = np.random.default_rng(seed)
    owner = np.arange(records) % clients
    member = random.random(records) < 0.5
    margins = random.normal(size=records) + member * (leak + planted * (owner == 0))
    evidence = Evidence(
        records=np.arange(records) + 70_000,
        clients=owner,
        labels=random.integers(10, size=records),
        member=member,
        correct=margins > -0.7,
        margins=margins,
        scores={"loss": margins},
        headline="loss",
        client_names=tuple(map(str, range(clients))),
        class_names=tuple(map(str, range(10))),
        fair_coins=True,
        seconds={"federation": 31.0},
    )
    evidence = replace(evidence, **fields)
    names = dict.fromkeys((*evidence.client_names, *evidence.idle_clients))
    return replace(evidence, client_names=tuple(names))


def full(records: int = 1200, clients: int = 10, **fields: Any) -> Evidence:
    """Has something for every part of the report."""
    base = plain(records, clients, leak=1.1, planted=1.6)
    random = np.random.default_rng(1)

    def blurred(noise: float) -> np.ndarray:
        return base.margins + noise * random.normal(size=records)

    def source(shift: float) -> SourceEvidence:
        half = random.random((2, records)) < 0.5
        member = np.concatenate([half, ~half])
        margins = random.normal(size=member.shape) + member * (1.1 + shift)
        entropy = np.array([0.3, 0.4, 0.44, 0.46])
        return SourceEvidence(margins, margins > -0.7, member, entropy, int(72_000 * (1 + shift)))

    scores = {attack: blurred(1.5 + index / 2) for index, attack in enumerate(FREE)}
    for name, noise in zip(SOURCES, (0.6, 1.0, 0.2), strict=True):
        scores |= {f"{kind}/{name}": blurred(noise + random.random() / 3) for kind in KINDS}
    scores["combined/all"] = blurred(0.1)
    digits = (load_digits().images[:3] * 15).astype(np.uint8)
    factors = (1, 2, 4, 8)
    eroded = [
        digits.reshape(3, 8 // size, size, 8 // size, size).mean((2, 4)).repeat(size, 1).repeat(size, 2)
        for size in factors
    ]
    decay = np.array([0.9, 0.7, 0.4, 0.15]) + np.outer(base.member, [0.08, 0.03, 0, 0])
    evidence = replace(
        base,
        scores=scores,
        headline="combined/federated",
        title=f"resnet18 on digits, FedAvg, {clients} clients",
        sources={name: source(shift) for name, shift in zip(SOURCES, (0.5, 2, 0), strict=True)},
        erosion=ErosionEvidence(
            factors,
            np.clip(decay + random.normal(0, 0.1, decay.shape), 0, 1),
            np.stack(eroded, axis=1)[..., None].astype(np.uint8),
            examples_are_records=True,
        ),
        rounds=tuple(
            RoundEvidence(
                number, base.margins > 1 / number - 0.8, "rmia-online/federated", blurred(6 / number)
            )
            for number in (2, 5, 10)
        ),
        guarantees=(Guarantee("record", 8.0, 1e-5),),
        notes=("Pools were aligned for 3 epochs.",),
        client_notes={"0": "40% of its labels were made wrong on purpose."},
        seconds={"federation": 31.0, "shadows/shapool": 58.2, "shadows/federated": 124.0, "attacks": 0.4},
        queries=records * 10,
        settings={"seed": 0, "data": {"source": "digits", "clients": clients}, "shadows": {"shapool": {}}},
    )
    return replace(evidence, **fields)


NAMES = (
    "<script>document.title='run'</script>",
    "[bold red]x[/oops] :smile:",
    "=HYPERLINK(A1)",
    "../../up",
    "Ward",
    "ward",
    "CON",
    "$\\frac{$ \x1b[2J\u202e\n\udcff",
    "病院 " + "long" * 80,
    "",
)


def awkward() -> Evidence:
    """Clients, classes and files whose names mean something to a browser, a terminal or a spreadsheet."""
    return full(
        client_names=NAMES,
        class_names=NAMES,
        record_names=tuple(NAMES[row % 10] + ".png" for row in range(1200)),
        title=NAMES[0] + NAMES[1],
        notes=NAMES[:3],
        client_notes={NAMES[0]: NAMES[7]},
        settings={NAMES[0]: NAMES[8]},
    )


def take(evidence: Evidence, rows: np.ndarray) -> Evidence:
    """The same evidence with its rows in another order."""

    def arrays(owner: Any, *names: str) -> dict[str, Any]:
        present = {name: getattr(owner, name) for name in names}
        return {name: array[..., rows] for name, array in present.items() if array is not None}

    return replace(
        evidence,
        **arrays(evidence, "records", "clients", "labels", "member", "correct", "margins"),
        scores={name: scores[rows] for name, scores in evidence.scores.items()},
        sources={
            name: replace(source, **arrays(source, "margins", "correct", "member"))
            for name, source in evidence.sources.items()
        },
        rounds=tuple(replace(audit, **arrays(audit, "correct", "scores")) for audit in evidence.rounds),
        erosion=evidence.erosion and replace(evidence.erosion, confidence=evidence.erosion.confidence[rows]),
    )
