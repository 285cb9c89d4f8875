"""The program language: what a question asks, as a list of steps.

A step works on the nodes that the step before it left. `select` and `scene` start a branch.
A test (`exist`, `verify…`) hands on the objects it was given, so two tests can follow one another.
`and` and `or` join the last two tests. `same`, `different`, `common` and `compare` take the
results of the last two branches.
"""

from dataclasses import dataclass
from enum import StrEnum

MAX_STEPS = 9
SLOTS = ("name", "kind", "value", "other")


class Operation(StrEnum):
    """The comment beside each operation shows the slots it fills."""

    SELECT = "select"  # name: a noun or category; "thing" is any object, "this" the main one
    SCENE = "scene"  # the picture as a whole, for weather, place and location
    FILTER = "filter"  # value: an attribute, or left, right, top, bottom, middle
    FILTER_NOT = "filter_not"  # value
    FILTER_MOST = "filter_most"  # value: largest, smallest, leftmost, highest…
    FILTER_FACT = "filter_fact"  # kind: a knowledge relation ("used for"); value: its tail
    RELATE_SUBJECT = "relate_subject"  # name, value: the <name> that is <value> the current object
    RELATE_OBJECT = "relate_object"  # name, value: the <name> that the current object is <value>
    RELATE_SAME = "relate_same"  # name: after `query`, another <name> that has the value found
    EXIST = "exist"
    VERIFY = "verify"  # value: an attribute, position, name or category
    VERIFY_SUBJECT = "verify_subject"  # name, value: as relate_subject, then exist
    VERIFY_OBJECT = "verify_object"  # name, value: as relate_object, then exist
    AND = "and"
    OR = "or"
    COUNT = "count"
    QUERY = "query"  # kind: name, side, half, weather, place, location, or color, material…
    LOCATE = "locate"  # where the current object is
    RECALL = "recall"  # kind: a knowledge relation, whose tail is the answer
    CHOOSE = "choose"  # value, other: two attributes, positions or names
    CHOOSE_RELATION = "choose_relation"  # name, value, other: is the <name> <value> or <other> it
    COMPARE = "compare"  # value: younger, larger, less healthy…
    SAME = "same"  # kind
    DIFFERENT = "different"  # kind
    COMMON = "common"
    ALL_SAME = "all_same"  # kind: whether the current objects agree in it; "name" for their type
    NOT_ALL_SAME = "not_all_same"  # kind
    UNSUPPORTED = "unsupported"  # the question cannot be put in this language


@dataclass(frozen=True, slots=True)
class Instruction:
    operation: Operation
    name: str = ""
    kind: str = ""
    value: str = ""
    other: str = ""

    @property
    def arguments(self) -> tuple[str, str, str, str]:
        """The slots in the order of `SLOTS`."""
        return self.name, self.kind, self.value, self.other

    def __str__(self) -> str:
        return f"{self.operation}({', '.join(filter(None, self.arguments))})"


Program = tuple[Instruction, ...]
