"""The exceptions and the warning that mcnf raises."""


class FormulaError(ValueError):
    """The input is not a formula that mcnf can count."""


class ParseError(FormulaError):
    """A file is malformed or ambiguous. `line` counts from 1, and is None if no one line is at fault."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


class SamplingError(RuntimeError):
    """`sample` met a limit before it had the samples that were asked for."""


class ConvergenceWarning(UserWarning):
    """A run met a limit before it reached the accuracy that was asked for."""
