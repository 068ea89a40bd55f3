"""What an audit found. `Report` is report.json, and what the Python API returns."""

from math import ceil
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

FALSE_POSITIVE_RATES = ("0.1", "0.01", "0.001")
TRUE_POSITIVE_RATE = "0.8"
DELTA = 1e-5
LEAST_ERRORS = 5  # expected at a threshold, for a rate to be reported

# A file name that is not UTF-8 reaches Python with lone surrogates, which JSON cannot hold.
Text = Annotated[str, BeforeValidator(lambda text: str(text).encode(errors="backslashreplace").decode())]

Verdict = Literal["leak", "leak-in-tail", "reversed", "undetected"]


def records_needed(error_rate: float) -> int:
    """The fewest records on one side that resolve this rate of errors on that side."""
    return ceil(round(LEAST_ERRORS / error_rate, 6))


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Estimate(Frozen):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


class Result(Frozen):
    """One attack on one set of records. A rate is None where there are too few records to resolve it."""

    auc: Estimate
    tpr_at_fpr: dict[str, Estimate | None]
    fpr_at_tpr: dict[str, Estimate | None]

    @property
    def verdict(self) -> Verdict:
        if self.auc.low > 0.5:
            return "leak"
        if self.telling_rate is not None:
            return "leak-in-tail"
        return "reversed" if self.auc.high < 0.5 else "undetected"

    @property
    def telling_rate(self) -> str | None:
        """The lowest false-positive rate at which members are clearly found."""
        # Twice chance, because three rates are looked at on top of the AUC.
        rates = [rate for rate, found in self.tpr_at_fpr.items() if found and found.low > 2 * float(rate)]
        return min(rates, key=float, default=None)

    @property
    def quoted_rate(self) -> str | None:
        """The false-positive rate to quote: 1% as is customary, else 10%. It depends on sample size alone."""
        return next((rate for rate in ("0.01", "0.1") if self.tpr_at_fpr.get(rate)), None)


class Accuracy(Frozen):
    """None where there is no record on that side."""

    member_accuracy: float | None
    held_out_accuracy: float | None
    member: Estimate | None = None  # the same two, with their intervals
    held_out: Estimate | None = None
    weighted_held_out: Estimate | None = None  # at the members' class mix, where records are weighted


class ExposedRecord(Frozen):
    record: int
    label: Text
    held_out_above: int  # how many of the same client's held-out records score at least as high


class ClientResult(Frozen):
    id: Text
    members: int
    held_out: int
    attacks: dict[str, Result]  # empty where `no_result` gives a reason
    stronger_attacks: tuple[str, ...] = ()
    no_result: str | None = None
    idle: bool = False
    model: Accuracy | None = None
    exposed: bool = False  # more than the other clients, after correcting for their number
    exposure_p_value: float | None = None  # corrected
    most_exposed: tuple[ExposedRecord, ...] = ()
    note: Text | None = None


class ClassResult(Frozen):
    name: Text
    members: int
    held_out: int
    result: Result | None  # of the headline attack


class SourceResult(Frozen):
    """How well one source's shadows stand in for the target, and what they cost."""

    shadows: int
    model: Accuracy
    consistency: float | None  # on members; None without IN shadows
    held_out_consistency: float | None
    diversity: float | None  # nats; None with one shadow
    randomness: int | None  # distinct training subsets; None if no shadow trained on a candidate
    training_images: int | None


class RoundResult(Frozen):
    number: int
    attack: str
    model: Accuracy
    result: Result


class AccountedEpsilon(Frozen):
    unit: Literal["client", "record"]
    epsilon: float | None
    delta: float
    note: Text = ""


class BlindCheck(Frozen):
    """A classifier that never saw the model, on the same records."""

    auc: Estimate
    separates: bool


class Report(Frozen):
    format: Literal[1] = 1
    title: Text = ""
    headline: str
    epsilon_lower_bound: float | None
    members: int | None = None
    held_out: int | None = None
    model: Accuracy
    attacks: dict[str, Result]
    stronger_attacks: tuple[str, ...] = ()  # clearly beyond the headline, after correcting for their number
    clients: tuple[ClientResult, ...]
    classes: tuple[ClassResult, ...] = ()
    sources: dict[str, SourceResult] = {}
    rounds: tuple[RoundResult, ...] = ()
    guarantees: tuple[AccountedEpsilon, ...] = ()
    weighted: bool = False
    unmatched: int = 0  # records of weight 0: their client and class has nothing on the other side
    confounded: bool = False  # the sides differ in client or class mix, and no weights undo it
    blind_check: BlindCheck | None = None
    notes: tuple[Text, ...] = ()
    seconds: dict[str, float] = {}
    queries: int | None = None

    @model_validator(mode="after")
    def _headline_has_a_result(self) -> Self:
        if self.headline not in self.attacks:
            raise ValueError(f"the headline attack {self.headline!r} is not among the attacks")
        return self

    @property
    def result(self) -> Result:
        """The headline attack over all clients."""
        return self.attacks[self.headline]

    @property
    def exposed_clients(self) -> tuple[ClientResult, ...]:
        return tuple(client for client in self.clients if client.exposed)


class PropertyResult(Frozen):
    accuracy: Estimate | None  # the share of trials in which the attack named the right share
    shadows: int
    training_images: int
    seconds: float


class PropertyReport(Frozen):
    """property.json"""

    format: Literal[1] = 1
    value: Text
    column: Text | None
    shares: tuple[float, float]
    records: int
    trials: int
    sources: dict[str, PropertyResult]
