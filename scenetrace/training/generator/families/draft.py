"""What a family proposes, and the register of families."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from scenetrace.training.generator.english import Link, Phrase
from scenetrace.training.generator.view import View


class Draft(NamedTuple):
    """The steps of a question, and the slots for its family's templates."""

    links: tuple[Link, ...]
    slots: dict[str, Phrase | str | bool | None]


F = TypeVar("F", bound=Callable[..., Draft])

FAMILIES: dict[str, Callable[[View], Draft]] = {}


def draft(*parts: Phrase | Link, **slots: Phrase | str | bool | None) -> Draft:
    """A program made of steps and of the steps of phrases, in the order given."""
    links = [link for p in parts for link in (p.links if isinstance(p, Phrase) else (p,))]
    return Draft(tuple(links), slots)


def family(name: str, **options: object) -> Callable[[F], F]:
    """Registers a function under GQA's name for the question type, where GQA has one."""

    def register(function: F) -> F:
        FAMILIES[name] = lambda view: function(view, **options)
        return function

    return register
