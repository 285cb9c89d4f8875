"""What a reader noticed besides the records it gave."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

MAX_DETAILS = 1000

_log = logging.getLogger("scenetrace")


@dataclass
class Report:
    """`skipped` counts what was left out, by reason. `warnings` gives the place of each fault.

    `advance` is called with the number of bytes just taken from the file.
    """

    layout: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    advance: Callable[[int], None] | None = None

    def warn(self, message: str) -> None:
        if len(self.warnings) < MAX_DETAILS:
            self.warnings.append(message)


class LoggedReport(Report):
    """The report of a caller who asked for none: faults go to the log, so none is silent."""

    def warn(self, message: str) -> None:
        _log.warning("%s", message)
