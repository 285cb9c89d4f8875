"""The template language of the wording files.

    (a|b)     one of the alternatives
    [a|b]     one of the alternatives, or nothing
    <name>    a shared macro
    {x}       the slot x; {x.is} is one of its forms, and {?x} only requires it

An alternative that needs a missing slot or form is passed over for another.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from scenetrace.training.generator.english import Phrase, inflect, misspell, tidy

Slots = Mapping[str, "Phrase | str | bool | None"]

_TOKEN = re.compile(r"\{[^}]+\}|<[\w.]+>|[()\[\]|]|[^()\[\]|{<]+")
_CLOSING = {"(": ")", "[": "]"}


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    form: str
    silent: bool


@dataclass(frozen=True, slots=True)
class Macro:
    name: str


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[tuple["str | Slot | Macro | Choice", ...], ...]
    optional: bool = False


def parse(templates: Sequence[str]) -> Choice:
    """An even choice between `templates`, however many alternatives each has within it."""
    return Choice(tuple((_parse(iter(_TOKEN.findall(t)), "", t),) for t in templates))


def _parse(tokens: Iterator[str], closing: str, template: str) -> Choice:
    options: list[list[str | Slot | Macro | Choice]] = [[]]
    end = ""
    for token in tokens:
        if token in (")", "]"):
            end = token
            break
        if token == "|":
            options.append([])
        elif token in _CLOSING:
            options[-1].append(_parse(tokens, _CLOSING[token], template))
        elif token[0] == "{":
            name, _, form = token.strip("{?}").partition(".")
            options[-1].append(Slot(name, form, token[1] == "?"))
        else:
            options[-1].append(Macro(token[1:-1]) if token[0] == "<" else token)
    if end != closing:
        raise ValueError(f"Unbalanced brackets in {template!r}")
    return Choice(tuple(map(tuple, options)), closing == "]")


class Grammar:
    """Named lists of templates, each of which is also a macro for the others."""

    def __init__(self, rules: Mapping[str, Sequence[str]]) -> None:
        self.rules = {name: parse(templates) for name, templates in rules.items()}

    def say(self, rule: str, slots: Slots, rng: Random, typo: bool = False) -> str | None:
        """One expansion of `rule`, or None if `slots` fit none. A typo never falls in a slot."""
        pieces: list[tuple[str, bool]] = []
        if not self._expand(self.rules[rule], slots, rng, pieces):
            return None
        texts = [text for text, _ in pieces]
        if typo and (own := [i for i, (text, free) in enumerate(pieces) if free and len(text) > 3]):
            index = rng.choice(own)
            texts[index] = misspell(texts[index], rng)
        return tidy("".join(texts))

    def _expand(
        self, choice: Choice, slots: Slots, rng: Random, pieces: list[tuple[str, bool]]
    ) -> bool:
        if choice.optional and rng.random() < 0.6:
            return True
        start = len(pieces)
        options = list(choice.options)
        while options:
            for part in options.pop(int(rng.random() * len(options))):
                if isinstance(part, str):
                    pieces.append((part, True))
                elif isinstance(part, Slot):
                    text = inflect(slots.get(part.name), part.form)
                    if text is None:
                        break
                    if not part.silent:
                        pieces.append((text, False))
                else:
                    inner = self.rules[part.name] if isinstance(part, Macro) else part
                    if not self._expand(inner, slots, rng, pieces):
                        break
            else:
                return True
            del pieces[start:]
        return choice.optional


@cache
def wording() -> tuple[Grammar, dict[tuple[str, str], float]]:
    """The packaged templates, and the weight of each family in each style that it has.

    A family's templates for a style are the rule "family.style".
    """
    rules: dict[str, list[str]] = {}
    weights: dict[tuple[str, str], float] = {}
    for path in sorted((files(__package__) / "wording").iterdir(), key=lambda path: path.name):
        content: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8"))
        for name, templates in content.get("macros", {}).items():
            rules[name] = [templates] if isinstance(templates, str) else templates
        for name, family in content.get("families", {}).items():
            for style, weight in family["weights"].items():
                rules[f"{name}.{style}"] = family[style]
                weights[name, style] = weight
    return Grammar(rules), weights
