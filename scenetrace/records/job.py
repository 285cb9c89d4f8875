"""The load of an uploaded file."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

JobKind = Literal["photo", "knowledge", "scenes", "captions", "traces"]


@dataclass(frozen=True)
class Job:
    """`result` is the load's summary. `attempts` counts the times that it was started."""

    id: str
    kind: JobKind
    file: str
    by: str
    created_at: datetime
    options: dict[str, Any] = field(default_factory=dict)
    state: Literal["queued", "running", "done", "failed"] = "queued"
    attempts: int = 0
    finished_at: datetime | None = None
    result: dict[str, Any] | None = None
    error: str | None = None
