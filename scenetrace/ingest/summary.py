"""What a load did."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from scenetrace.errors import DatabaseError, InputError

_RERUN = "Load the whole file again to add the rest."


@dataclass(kw_only=True)
class Summary(ABC):
    """`skipped` counts what was left out, by reason. `warnings` gives the place of each fault."""

    file: str
    skipped: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The summary as the command line prints it with `--json`."""
        return asdict(self)

    @abstractmethod
    def so_far(self) -> str:
        """What a load that stops now leaves in the store."""

    @contextmanager
    def added_to_errors(self) -> Iterator[None]:
        """Make an error that stops the load say what was loaded before it."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{error} {self.so_far()}") from error
        except DatabaseError as error:
            raise DatabaseError(f"Loading {self.file} stopped: {error} {self.so_far()}") from error


@dataclass(kw_only=True)
class KnowledgeSummary(Summary):
    """`new` of the `facts` read were not in the store before. `trust_reason` explains `trusted`."""

    source: str
    facts: int = 0
    new: int = 0
    trusted: bool = False
    trust_reason: str = ""

    def so_far(self) -> str:
        if not self.facts:
            return "Nothing was loaded."
        trust = "" if self.trusted else ", and their source is not trusted"
        return f"{counted(self.facts, 'fact')} loaded before that{trust}. {_RERUN}"


@dataclass(kw_only=True)
class SceneSummary(Summary):
    """Of the `scenes` read, each is `new`, `changed` (a new version) or `unchanged`."""

    scenes: int = 0
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    objects: int = 0
    relations: int = 0
    captions: int = 0

    def so_far(self) -> str:
        if not self.scenes:
            return "Nothing was loaded."
        return f"{counted(self.scenes, 'scene')} loaded before that. {_RERUN}"


@dataclass(kw_only=True)
class PhotoSummary(SceneSummary):
    """`ids` maps each loaded photo's path to its scene, and `failed` the others' to the cause."""

    ids: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def so_far(self) -> str:
        done = f"{counted(self.scenes, 'photo')} loaded before that."
        return f"{done} Run it again to add the rest." if self.scenes else "Nothing was loaded."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
