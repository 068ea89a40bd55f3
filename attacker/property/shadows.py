"""Shadows for one hypothesis: trained on the attacker's own records, drawn at that share."""

from typing import Any

import numpy as np

from attacker.property.worlds import World
from attacker.shadows.pooled import PoolMaker
from attacker.shadows.retrained import retrain
from attacker.shadows.source import Knowledge, Shadow, ShadowSet
from fl.seeds import stream
from fl.work import Work

SOURCES = ("federated", "central", "shapool")


def shadows_at(knowledge: Knowledge, world: World, share: float, source: str, settings: Any) -> ShadowSet:
    works: list[Work] = []
    shadows: list[Shadow] = []
    for index in range(settings.pools if source == "shapool" else settings.count):
        seed = knowledge.seed(source, str(share), index)
        member = world.draw(share, stream(seed, "records"))
        if source == "shapool":  # with no alignment: that would teach a pool about membership, not shares
            maker = PoolMaker(knowledge, settings, world.size)
            works.append(maker.pretraining(np.flatnonzero(member), seed))
            shadows += maker.shadows(
                works[-1].path, maker.pathways(np.flatnonzero(member), seed), member, index
            )
        else:
            works.append(retrain(knowledge, source, member, seed))
            shadows.append(Shadow(works[-1].path, member, index))
    return ShadowSet({source: works}, shadows)
