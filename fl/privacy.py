"""Client-level DP through Flower's wrappers, and the accounting for both kinds of DP."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from flwr.app import Array, Message
from flwr.serverapp.strategy import (
    DifferentialPrivacyServerSideAdaptiveClipping,
    DifferentialPrivacyServerSideFixedClipping,
    Strategy,
)

from fl.arrays import view
from fl.settings import ClientPrivacy


class FixedClipping(DifferentialPrivacyServerSideFixedClipping):
    def aggregate_train(self, server_round: int, replies: Iterable[Message]) -> Any:
        return super().aggregate_train(server_round, _prepared(self, replies))


class AdaptiveClipping(DifferentialPrivacyServerSideAdaptiveClipping):
    """Flower moves the norm before it scales the noise by it, and shrinks it when too many updates are
    clipped. Here it moves after the noise, and toward the median."""

    _clipped_fraction = 0.5

    def aggregate_train(self, server_round: int, replies: Iterable[Message]) -> Any:
        result = super().aggregate_train(server_round, _prepared(self, replies))
        super()._geometric_update(1 - self._clipped_fraction)
        return result

    def _geometric_update(self, clipped_fraction: float) -> None:
        self._clipped_fraction = clipped_fraction


def _prepared(wrapper: FixedClipping | AdaptiveClipping, replies: Iterable[Message]) -> list[Message]:
    replies = list(replies)
    wrapper.num_sampled_clients = max(1, len(replies))  # the noise must fit the clients that took part
    for reply in replies:
        for record in reply.content.array_records.values():
            if all(
                np.array_equal(view(record[name]), view(sent))
                for name, sent in wrapper.current_arrays.items()
            ):
                # Flower divides by the update's norm.
                name = next(iter(record))
                record[name] = Array(record[name].numpy() + np.float32(1e-7))
    return replies


def protect(strategy: Strategy, privacy: ClientPrivacy, clients: int) -> Strategy:
    if privacy.clipping == "fixed":
        return FixedClipping(strategy, privacy.noise_multiplier, privacy.clipping_norm, clients)
    # Flower's default, clients / 20, leaves no noise for the updates in a small federation.
    count_noise = max(clients / 20, privacy.noise_multiplier)
    return AdaptiveClipping(
        strategy, privacy.noise_multiplier, clients, privacy.clipping_norm, clipped_count_stddev=count_noise
    )


def effective_noise(wrapper: Any) -> float:
    """The multiplier of one round as a whole. One client can move the count of clipped updates by 1."""
    count_noise = wrapper.clipped_count_stddev if isinstance(wrapper, AdaptiveClipping) else np.inf
    return float((wrapper.noise_multiplier**-2 + count_noise**-2) ** -0.5)


def epsilon(noise_multiplier: float, sample_rate: float, steps: int, delta: float) -> float:
    """Of `steps` Poisson-sampled Gaussian mechanisms, by Renyi accounting."""
    from opacus.accountants import RDPAccountant  # seconds to import

    accountant = RDPAccountant()
    accountant.history = [(noise_multiplier, sample_rate, steps)]
    orders = [1.01, 1.02, 1.05, *accountant.DEFAULT_ALPHAS, 128, 256]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # any order gives a true bound
        return max(0.0, float(accountant.get_epsilon(delta, orders)))
