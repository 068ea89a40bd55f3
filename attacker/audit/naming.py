"""Which attacks a set of shadow sources gives, and which of them is the headline."""

from collections.abc import Mapping, Sequence

WITHOUT_SHADOWS = ("loss", "confidence", "entropy", "modified-entropy")
OFFLINE = ("lira-offline", "rmia-offline")
ONLINE = ("lira-online", "lira-offline", "rmia-online", "rmia-offline", "combined")


def attack_names(sources: Mapping[str, bool], erodes: bool) -> list[str]:
    """`sources` says of each whether it has IN shadows."""
    names = [*WITHOUT_SHADOWS, *["res-mia"] * erodes]
    for source, online in sources.items():
        names += [f"{name}/{source}" for name in (*(ONLINE if online else OFFLINE), *["res-mia"] * erodes)]
    return names + ["combined/all"] * (sum(sources.values()) > 1)


def headline(names: Sequence[str], chosen: str | None) -> str:
    """A fixed order of preference: the best of many attacks on the answer key would be biased."""
    learned = sorted(
        (name for name in names if name.startswith("combined/")), key=lambda name: name != "combined/all"
    )
    return chosen or next(
        iter([*learned, *(name for name in names if name.startswith("rmia-offline/"))]), "loss"
    )


def headline_problems(names: Sequence[str], chosen: str | None) -> list[str]:
    if chosen is None or chosen in names:
        return []
    return [f"attacks.headline is '{chosen}', which this run does not make. Use one of: {', '.join(names)}."]
