"""The example queries in cookbook.md, for programs that offer them."""

import json
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

_RECIPE = re.compile(
    r"^## (?P<title>[^\n]+)\n\n(?P<about>.*?)(?:\s*Parameters: `(?P<parameters>[^`]*)`)?\n\n"
    r"```cypher\n(?P<query>.*?)\n```",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Recipe:
    title: str
    about: str
    query: str
    parameters: dict[str, Any]


def recipes() -> list[Recipe]:
    page = files(__package__).joinpath("cookbook.md").read_text("utf-8")
    return [
        Recipe(
            m["title"],
            " ".join(m["about"].split()),
            m["query"],
            json.loads(m["parameters"] or "{}"),
        )
        for m in _RECIPE.finditer(page)
    ]
