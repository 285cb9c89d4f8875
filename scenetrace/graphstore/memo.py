"""What a process has read of the facts since the latest edit by anyone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scenetrace.records.fact import Fact
from scenetrace.records.knowledge import Path

MOMENT = "head(COLLECT { MATCH (s:ScenetraceSchema) RETURN [s.uuid, s.revision, s.swept] })"
_ENTRIES = 50_000


class Moment(NamedTuple):
    """Read before any fact. Every edit up to `swept` is wholly visible, and later ones may be."""

    uuid: str
    revision: int
    swept: int


@dataclass
class Memo:
    """`revisions` are by uri, and `facts` by head and relation. Threads only ever add to it."""

    moment: Moment
    relation_types: tuple[str, ...] | None = None
    categories: dict[str, Mapping[str, Path]] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)
    facts: dict[tuple[str, str], list[Fact]] = field(default_factory=dict)


class Memory:
    def __init__(self) -> None:
        self._memo: Memo | None = None

    def at(self, moment: Moment) -> Memo:
        """An empty memo after an edit, or when the last one has grown large."""
        memo = self._memo
        if not memo or memo.moment != moment or len(memo.revisions) + len(memo.facts) > _ENTRIES:
            memo = self._memo = Memo(moment)
        return memo
