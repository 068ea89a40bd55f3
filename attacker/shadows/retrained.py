"""Shadows trained from the start on fresh coins: by the user's own federation, or centrally."""

from attacker.shadows.settings import Count
from attacker.shadows.source import FederationWork, Knowledge, Shadow, ShadowSet, Work


def federated(knowledge: Knowledge, settings: Count) -> ShadowSet:
    return _retrained(knowledge, settings.count, "federated")


def central(knowledge: Knowledge, settings: Count) -> ShadowSet:
    return _retrained(knowledge, settings.count, "central")


def _retrained(knowledge: Knowledge, count: int, kind: str) -> ShadowSet:
    plan = knowledge.plan
    train = plan.federation if kind == "federated" else plan.central
    works: list[Work] = []
    shadows = []
    for pair in range(count // 2):
        for side, member in enumerate(knowledge.pair(kind, pair)):
            federation = train(member, knowledge.seed(kind, pair, side), knowledge.stages, kind)
            works.append(FederationWork(federation, plan.recipe))
            shadows.append(Shadow(federation.path, member, pair))
    return ShadowSet(works, shadows)
