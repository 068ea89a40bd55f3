"""The accountant's epsilon for the defences that a federation ran with."""

from flwr.serverapp.strategy import FedAvg

from attacker.audit.evidence import Guarantee
from fl.privacy import effective_noise, epsilon
from fl.server import Federation


def guarantees(federation: Federation, trainings: list[int]) -> tuple[Guarantee, ...]:
    """`trainings` is how often each client trained. The bounds are for the worst placed."""
    settings = federation.source.settings
    privacy, found = settings.privacy, []
    if privacy.client:
        wrapper = federation.source.build()
        inner = vars(wrapper)["strategy"]
        if (
            type(inner).aggregate_train is not FedAvg.aggregate_train
            or settings.federation.client_update
            or settings.federation.client_mods
        ):
            note = "The noise is sized for a plain mean, which this strategy or client code may not give."
            found.append(Guarantee("client", None, privacy.delta, note))
        else:
            spent = epsilon(effective_noise(wrapper), 1.0, max(trainings), privacy.delta)
            note = "Against one client's updates being zero. No gain from sampling clients is claimed."
            found.append(Guarantee("client", spent, privacy.delta, note))
    if privacy.record:
        found.append(_for_records(federation, trainings))
    return tuple(found)


def _for_records(federation: Federation, trainings: list[int]) -> Guarantee:
    from fl.training.private import steps_per_epoch  # Opacus takes seconds to import

    settings = federation.source.settings
    record, delta = settings.privacy.record, settings.privacy.delta
    assert record is not None
    if settings.federation.client_update or settings.federation.client_mods:
        return Guarantee("record", None, delta, "Your client code may read records, or train, unaccounted.")
    schedules = {
        (steps_per_epoch(planned, settings.training.batch_size), count * settings.federation.local_epochs)
        for planned, count in zip(federation.roster.planned_records, trainings, strict=True)
        if count
    }
    spent = max(
        epsilon(record.noise_multiplier, 1 / steps, steps * epochs, delta) for steps, epochs in schedules
    )
    return Guarantee("record", spent, delta, "Against adding or removing one record.")
