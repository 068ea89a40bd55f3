"""Training outside a federation, in steps that each end in a checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fl.clock import SharedClock
from fl.errors import RunError
from fl.progress import Advance
from fl.training.weights import Arrays, all_finite, load_arrays, load_facts, save_arrays


@dataclass
class Course:
    arrays: Arrays
    facts: dict[str, Any]
    finished: bool = False  # a step may set this to end early

    @property
    def step(self) -> int:
        return self.facts["steps"]


def run_course(
    path: Path,
    steps: int,
    begin: Callable[[], Arrays],
    take_step: Callable[[Course], None],
    clock: SharedClock,
    advance: Advance,
) -> None:
    """Ends with the arrays and facts in the file `path`."""
    checkpoint = path.with_suffix(".checkpoint")
    if checkpoint.exists():
        course = Course(load_arrays(checkpoint), load_facts(checkpoint))
    else:
        course = Course(begin(), {"steps": 0, "seconds": 0.0, "training_images": 0})
    advance(course.step)
    while course.step < steps and not course.finished:
        with clock.share() as lap:
            take_step(course)
        if not all_finite(course.arrays):
            raise RunError(f"Training {path.stem} gave NaN or infinite weights. Lower the learning rate.")
        course.facts["steps"] += 1
        course.facts["seconds"] += lap.seconds
        if course.step < steps and not course.finished:
            save_arrays(checkpoint, course.arrays, course.facts)
        advance(1)
    advance(steps - course.step)
    save_arrays(path, course.arrays, course.facts)
    checkpoint.unlink(missing_ok=True)
