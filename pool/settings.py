"""How pools are cut and trained."""

from typing import Literal

from pydantic import Field

from fl.section import Section

BATCHES_PER_PATHWAY = 4  # with fewer, the same few batches come round every epoch
FEWEST_RECORDS_PER_PATHWAY = 8
MOST_FITTED_EXPERTS = 4  # the paper's


class PoolSettings(Section):
    pools: int = Field(1, ge=1, le=64)  # each with its complement
    reading: Literal["paired", "forked"] = "paired"
    experts: int | None = Field(None, ge=1, le=8)  # the paper's M; None: as many as the data can feed
    pathways: int | None = Field(None, ge=1, le=256)  # the paper's n; None: as many as there are experts
    epochs: int | None = Field(None, ge=1)  # None: a third of the federation's
    warm_start: float = Field(0.5, ge=0, lt=1)  # the share of those for which the pool is one plain network
    similarity_weight: float = Field(0.02, ge=0)  # the paper's alpha
    orthogonal_weight: float = Field(0.005, ge=0)  # the paper's beta
    alignment_epochs: int = Field(3, ge=1)
    alignment_rate: float = Field(0.2, gt=0)  # as a share of training.learning_rate
    match_target: bool = True  # end the alignment early, where the margins are most like the target's


def fitting_experts(records: int, stages: int, batch_size: int) -> int:
    """The most experts a stage that leave each pathway several batches, and at least two."""
    batches = records / batch_size / BATCHES_PER_PATHWAY
    return next((count for count in range(MOST_FITTED_EXPERTS, 2, -1) if batches >= count**stages), 2)


def fit_problems(settings: PoolSettings, stages: int, records: int, batch_size: int) -> list[str]:
    """`records` is how many one pool is trained on."""
    experts = settings.experts or fitting_experts(records, stages, batch_size)
    pathways, problems = experts**stages, []
    if records < pathways * FEWEST_RECORDS_PER_PATHWAY:
        more = "Lower data.candidates" if settings.reading == "forked" else "Use more records"
        problems.append(
            f"shadows.shapool cannot be cut to fit: {experts} experts in each of {stages} stages make "
            f"{pathways:,} pathways, which need {FEWEST_RECORDS_PER_PATHWAY} records each, and a pool would "
            f"have {records:,}. {more}, lower shadows.shapool.experts, or set shadows.shapool=null."
        )
    if (settings.pathways or 0) > pathways:
        problems.append(
            f"shadows.shapool.pathways is {settings.pathways}, but {experts} experts in each of {stages} "
            f"stages make only {pathways}. Lower it, or raise shadows.shapool.experts."
        )
    return problems
