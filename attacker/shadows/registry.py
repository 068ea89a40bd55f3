"""Each source of shadows, under its name in the settings."""

from collections.abc import Callable
from typing import Any

from attacker.shadows.distilled import distilled
from attacker.shadows.masked import masked
from attacker.shadows.pooled import shapool
from attacker.shadows.retrained import central, federated
from attacker.shadows.source import Knowledge, ShadowSet

SOURCES: dict[str, Callable[[Knowledge, Any], ShadowSet]] = {
    "federated": federated,
    "shapool": shapool,
    "central": central,
    "masked": masked,
    "distilled": distilled,
}
