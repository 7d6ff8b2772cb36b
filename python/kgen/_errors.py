class Error(RuntimeError):
    """kgen could not do what was asked."""


class UsageError(Error, ValueError):
    """A setting or an argument cannot work."""


class Refused(Error):
    """The source cannot become a record. `reason` is a stable name, and `line` is 0 if no line is to blame."""

    def __init__(self, message: str, reason: str, line: int) -> None:
        super().__init__(message, reason, line)
        self.message, self.reason, self.line = message, reason, line

    def __str__(self) -> str:
        return f"{f'line {self.line}: ' if self.line else ''}{self.message} [{self.reason}]"
