"""A node of the store with its outgoing relationships, as a backup holds it."""

from typing import Any, NamedTuple


class Link(NamedTuple):
    type: str
    end: str
    properties: dict[str, Any]


class Element(NamedTuple):
    """`key` names the node within one backup."""

    key: str
    labels: list[str]
    properties: dict[str, Any]
    links: list[Link]
