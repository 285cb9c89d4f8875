"""What a batch gives in place of a trace."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Failure:
    """A question that was refused, or whose scene is not in the store."""

    question_id: str
    error: str
