"""The two ways in which a run ends early."""


class InputError(Exception):
    """Bad settings or data, found before any training. Each problem names its cause and its fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return f"{len(self.problems)} problems:\n" + "\n".join(f"- {problem}" for problem in self.problems)


class RunError(Exception):
    """A run that started and could not finish."""
