"""Question families. Each proposes a program for a scene; its wording is in ../wording."""

from scenetrace.training.generator.families import (  # noqa: F401 (they register themselves)
    attributes,
    comparison,
    existence,
    knowledge,
    naming,
    picture,
    relations,
    unanswerable,
)
from scenetrace.training.generator.families.draft import FAMILIES, Draft

__all__ = ["FAMILIES", "Draft"]
