"""Pulls the subgraphs of a batch of questions in three round trips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from neo4j import ManagedTransaction

from scenetrace.graphstore import scenes
from scenetrace.records.fact import Fact, concept_uri
from scenetrace.records.knowledge import (
    CATEGORY_DEPTH,
    FACTS_PER_RELATION,
    Knowledge,
    labels,
    seeds,
)
from scenetrace.records.scene import Scene
from scenetrace.records.subgraph import Needs, Subgraph

_TRUSTED = "COLLECT { MATCH (s:Source) WHERE s.trusted RETURN s.name } AS trusted"
# One level of a breadth-first search. A variable-length pattern would list every path, and
# would have to read a hub's incoming IS_A edges to follow SYNONYM backwards.
_LEVEL = """
CALL (trusted, frontier) {
  UNWIND frontier AS c
  CALL (c) {
    MATCH (c)-[r:IS_A|SYNONYM]->(n) RETURN r, n
    UNION ALL
    MATCH (c)<-[r:SYNONYM]-(n) RETURN r, n
  }
  WITH r, n WHERE any(source IN r.sources WHERE source IN trusted) AND n.language = 'en'
  RETURN collect(DISTINCT r) AS crossed, collect(DISTINCT n) AS reached
}
WITH trusted, edges + crossed AS edges, reached AS frontier
"""
_CATEGORIES = f"""
WITH {_TRUSTED}, [] AS edges,
  COLLECT {{ UNWIND $seeds AS uri MATCH (c:Concept {{uri: uri}}) RETURN c }} AS frontier
{_LEVEL * CATEGORY_DEPTH}
UNWIND edges AS r
WITH DISTINCT r
RETURN collect([startNode(r).name, type(r), endNode(r).name, r.weight, true])
"""
_FACTS = f"""
WITH {_TRUSTED}
UNWIND $concepts AS row
MATCH (c:Concept {{uri: row[0]}})
CALL (c, row, trusted) {{
  WITH c WHERE size(row[1]) > 0
  MATCH (c)-[r]->(n) WHERE type(r) IN row[1] AND n.language = 'en'
  WITH c, type(r) AS relation, n.name AS tail, r.weight AS weight,
    any(source IN r.sources WHERE source IN trusted) AS sure
  ORDER BY sure DESC, weight DESC, tail
  WITH relation, collect([c.name, relation, tail, weight, sure])[..$limit] AS best
  UNWIND best AS fact
  RETURN collect(fact) AS facts
}}
RETURN collect([row[0], c.revision, facts])
"""


def pull(tx: ManagedTransaction, requests: Sequence[tuple[str, Needs]]) -> list[Subgraph | None]:
    found, swept = scenes.read(tx, {scene_id for scene_id, _ in requests})
    asked = [(id_, needs) for id_, needs in dict.fromkeys(requests) if id_ in found]
    pulled = around(tx, [(*found[id_], needs) for id_, needs in asked], swept) if asked else []
    subgraphs = dict(zip(asked, pulled, strict=True))
    return [subgraphs.get(request) for request in requests]


def around(
    tx: ManagedTransaction, asked: Sequence[tuple[Scene, int, Needs]], swept: int | None = None
) -> list[Subgraph]:
    """The facts around scenes, each with its version. They need not be stored as they are."""
    if swept is None:
        swept = scenes.read(tx, ())[1]
    words = {label for scene, _, needs in asked for label in labels(scene, needs)}
    uris = {concept_uri(name) for label in words for name in seeds(label)}
    rows = tx.run(_CATEGORIES, seeds=list(uris)).value()[0]
    knowledge = _knowledge(rows)

    consulted = [sorted(map(concept_uri, knowledge.consulted(s, needs))) for s, _, needs in asked]
    wanted: dict[str, set[str]] = defaultdict(set)
    for (_, _, needs), looked_up in zip(asked, consulted, strict=True):
        for uri in looked_up:
            wanted[uri] |= needs.relations
    concepts = [(uri, list(relations)) for uri, relations in wanted.items()]
    revisions = {}
    result = tx.run(_FACTS, concepts=concepts, limit=FACTS_PER_RELATION)
    for uri, revision, facts in result.value()[0]:
        # We may have seen only part of an edit later than `swept`, which was read before any
        # fact. Reporting the older value makes a trace that relies on this concept stale.
        revisions[uri] = min(revision, swept)
        rows.extend(facts)
    knowledge = _knowledge(rows)

    return [
        replace(
            knowledge.subgraph(scene, needs, version),
            revisions={uri: revisions.get(uri, 0) for uri in looked_up},
        )
        for (scene, version, needs), looked_up in zip(asked, consulted, strict=True)
    ]


def _knowledge(rows: Iterable[Sequence[Any]]) -> Knowledge:
    facts = {
        (head, relation, tail): Fact(head, relation, tail, weight, trusted=trusted)
        for head, relation, tail, weight, trusted in rows
    }
    return Knowledge(facts[key] for key in sorted(facts))
