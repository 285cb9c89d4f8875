"""The part of the store that one question needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from scenetrace.records.fact import Fact, concept_uri
from scenetrace.records.scene import Relation, Scene, SceneObject
from scenetrace.records.trace import Hop, Node


def object_id(scene_id: str, version: int, source_id: str) -> str:
    """The store's id for an object of one version of a scene."""
    return f"{quote(scene_id, safe='')}@{version}/{source_id}"


def relation_id(scene_id: str, version: int, relation: Relation) -> str:
    """The store's id for a relation of one version of a scene."""
    parts = (relation.subject, relation.predicate, relation.object)
    return object_id(scene_id, version, "/".join(quote(part, safe=" ") for part in parts))


def concept_node(name: str) -> Node:
    return Node("concept", concept_uri(name), name)


def fact_hop(fact: Fact) -> Hop:
    head, tail = (
        Node("concept", fact.head_uri, fact.head),
        Node("concept", fact.tail_uri, fact.tail),
    )
    return Hop(fact.id, "commonsense", head, fact.relation, tail)


@dataclass(frozen=True, slots=True)
class Needs:
    """What a question wants besides its scene.

    `terms` are words whose categories matter. `relations` are the relationship types to follow
    from the scene's concepts, such as USED_FOR.
    """

    terms: frozenset[str] = frozenset()
    relations: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Subgraph:
    """One version of a scene and the facts around it, sorted by head, relation and tail.

    `revisions` maps the uri of each concept that was looked up to its revision.
    """

    scene: Scene
    version: int = 1
    facts: tuple[Fact, ...] = ()
    revisions: Mapping[str, int] = field(default_factory=dict, compare=False)

    def node(self, item: SceneObject) -> Node:
        return Node("object", object_id(self.scene.id, self.version, item.id), item.name)

    def edge_id(self, relation: Relation) -> str:
        return relation_id(self.scene.id, self.version, relation)
