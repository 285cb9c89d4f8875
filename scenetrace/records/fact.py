"""One edge of the knowledge graph."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

IS_A = "IS_A"
SYNONYM = "SYNONYM"
# The schema's own relationship types, which no fact may take.
STRUCTURAL_TYPES = frozenset(
    ("ABOUT", "ATTENDED", "DENOTES", "FROM", "HAS_CAPTION", "HAS_OBJECT", "HAS_REGION", "HAS_STEP",
     "MENTIONS", "NEXT", "RELATES", "TO", "TRAVERSED")
)  # fmt: skip


def concept_uri(name: str, language: str = "en") -> str:
    """ConceptNet's address for a normalised name: "tennis ball" gives /c/en/tennis_ball."""
    return f"/c/{language}/{name.replace(' ', '_')}"


@dataclass(frozen=True)
class Fact:
    """`head` and `tail` are normalised names; `relation` is a relationship type such as USED_FOR.

    `trusted` says that a source whose categories can be followed gives the fact.
    """

    head: str
    relation: str
    tail: str
    weight: float = 1.0
    head_language: str = "en"
    tail_language: str = "en"
    trusted: bool = False

    @property
    def head_uri(self) -> str:
        return concept_uri(self.head, self.head_language)

    @property
    def tail_uri(self) -> str:
        return concept_uri(self.tail, self.tail_language)

    @cached_property
    def id(self) -> str:
        """A hash of head, relation and tail, so a fact has one id whichever source gives it."""
        content = "\t".join((self.head_uri, self.relation, self.tail_uri))
        return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()
