"""Writing, retracting and restoring facts. Every edit holds the store's lock.

Relationship types go in as parameters, like all other values.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from neo4j import ManagedTransaction

from scenetrace.errors import InputError
from scenetrace.graphstore import revisions, schema
from scenetrace.records.fact import STRUCTURAL_TYPES, Fact
from scenetrace.records.reach import WIDE, concept_key

MAX_NAME_LENGTH = 1000
_SURROGATE = re.compile(r"[\ud800-\udfff]")

_SOURCES = "MATCH (s:Source) RETURN s.name, s.trusted ORDER BY s.name"
_SET_SOURCE = "MERGE (s:Source {name: $name}) SET s.trusted = $trusted"
_STAMP_SOURCE = """
MATCH (head:Concept)-[r]->(tail:Concept)
WHERE $name IN r.sources AND none(source IN r.sources WHERE source IN $others)
UNWIND [head, tail] AS c
WITH DISTINCT c
SET c.revision = $revision
"""
_TOMBSTONES = "MATCH (t:Tombstone) WHERE t.id IN $ids RETURN t.id"
_MERGE_CONCEPTS = """
UNWIND $concepts AS row
MERGE (c:Concept {uri: row[0]})
ON CREATE SET c.name = row[1], c.language = row[2], c.key = row[3], c.revision = 0
RETURN collect([row[0], elementId(c)])
"""
# On a nearly empty store Neo4j plans these two as a scan of all relationships for each row,
# and would keep that plan while a load fills the store.
_EXISTING = """
CYPHER replan=force
UNWIND $rows AS row
MATCH (head) WHERE elementId(head) = row[0]
MATCH (tail) WHERE elementId(tail) = row[1]
CALL (head, tail, row) {
  MATCH (head)-[r]->(tail) WHERE type(r) = row[2] RETURN r
}
RETURN collect([row[3], elementId(r), r.weight, r.sources])
"""
_UPDATE = """
CYPHER replan=force
UNWIND $rows AS row
MATCH ()-[r]->() WHERE elementId(r) = row[0]
SET r.weight = row[1], r.sources = row[2]
"""
_CREATE = """
UNWIND $rows AS row
MATCH (head) WHERE elementId(head) = row[0]
MATCH (tail) WHERE elementId(tail) = row[1]
CREATE (head)-[:$(row[2]) {id: row[3], weight: row[4], sources: [$source]}]->(tail)
"""
# A question cannot afford to sort a hub's facts, so each edit leaves the heaviest on the node.
_KEEP_TOP = """
UNWIND $nodes AS node
MATCH (c) WHERE elementId(c) = node
WITH c WHERE c.top_tails IS NOT NULL OR COUNT { (c)-->() } > $outgoing
CALL (c) {
  MATCH (c)-[r]->(n)
  WITH type(r) AS relation, r.weight AS weight, n.name AS tail, n.language = 'en' AS english
  ORDER BY weight DESC, tail
  WITH relation, count(*) AS size,
    collect(CASE WHEN english THEN [relation, tail, weight] END)[..$top] AS best
  WHERE size > $outgoing
  UNWIND best AS fact
  RETURN collect(fact) AS facts
}
SET c.top_relations = [f IN facts | f[0]], c.top_tails = [f IN facts | f[1]],
  c.top_weights = [f IN facts | f[2]]
"""
_TRUSTED = """
WITH COLLECT { MATCH (s:Source) WHERE s.trusted RETURN s.name } AS trusted
MATCH (head:Concept)-[r]->(tail:Concept) WHERE any(source IN r.sources WHERE source IN trusted)
RETURN head.name, type(r), tail.name, r.weight, head.language, tail.language, true
"""
_RETRACT = """
MATCH (head:Concept {uri: $head})-[r {id: $id}]->(tail:Concept {uri: $tail})
CREATE (:Tombstone {
  id: $id, head: head.name, relation: type(r), tail: tail.name, head_uri: $head, tail_uri: $tail,
  weight: r.weight, sources: r.sources, retracted_at: datetime()
})
DELETE r
RETURN elementId(head), elementId(tail)
"""
_RESTORE = """
MATCH (t:Tombstone {id: $id}), (head:Concept {uri: $head}), (tail:Concept {uri: $tail})
CREATE (head)-[:$(t.relation) {id: $id, weight: t.weight, sources: t.sources}]->(tail)
DELETE t
RETURN elementId(head), elementId(tail)
"""


def check_name(name: str, what: str) -> None:
    """Names are index keys, which Neo4j limits to about 8,000 bytes."""
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"{what} must have 1 to {MAX_NAME_LENGTH} characters: {name[:60]!r}")
    if _SURROGATE.search(name):
        raise InputError(f"{what} is not valid Unicode text: {name[:60]!r}")


def check_relation(relation: str) -> None:
    check_name(relation, "A relation")
    if not re.fullmatch(r"\w+", relation) or relation != relation.upper():
        raise InputError(f"The relation {relation!r} is not a type such as USED_FOR.")
    if relation in STRUCTURAL_TYPES:
        raise InputError(f"The relation {relation!r} is reserved for scenes and traces.")


def distinct(facts: Sequence[Fact]) -> list[Fact]:
    """Check `facts`, and keep the heaviest of any that repeat."""
    for relation in {fact.relation for fact in facts}:
        check_relation(relation)
    best: dict[str, Fact] = {}
    for fact in facts:
        check_name(fact.head, "A concept's name")
        check_name(fact.tail, "A concept's name")
        if not math.isfinite(fact.weight):
            raise InputError(f"{fact.head!r} {fact.relation} {fact.tail!r} has no finite weight.")
        if fact.weight > best.setdefault(fact.id, fact).weight:
            best[fact.id] = fact
    return list(best.values())


def merge_concepts(
    tx: ManagedTransaction, concepts: Iterable[tuple[str, str, str]]
) -> dict[str, str]:
    """Find or create concepts, given as uri, name and language. Maps uris to element ids."""
    # Writers that take locks in one order do not deadlock.
    rows = [
        (uri, name, language, concept_key(name) if language == "en" else None)
        for uri, name, language in sorted(set(concepts))
    ]
    return dict(tx.run(_MERGE_CONCEPTS, concepts=rows).value()[0])


def sources(tx: ManagedTransaction) -> dict[str, bool]:
    return dict(tx.run(_SOURCES).values())


def trusted_facts(tx: ManagedTransaction) -> list[Fact]:
    # Sorted here, since the server's memory for one transaction is capped.
    facts = (Fact(*row) for row in tx.run(_TRUSTED))
    return sorted(facts, key=lambda f: (f.head, f.relation, f.tail, f.head_uri, f.tail_uri))


def set_source(tx: ManagedTransaction, name: str, trusted: bool) -> None:
    schema.lock(tx)
    known = sources(tx)
    tx.run(_SET_SOURCE, name=name, trusted=trusted).consume()
    if known.get(name, trusted) != trusted:
        others = [other for other in known if known[other] and other != name]
        tx.run(_STAMP_SOURCE, name=name, others=others, revision=revisions.advance(tx)).consume()


def write(tx: ManagedTransaction, facts: Sequence[Fact], source: str) -> int:
    """Write distinct facts. Returns how many were new."""
    schema.lock(tx)
    trusted = sources(tx)
    if source not in trusted:
        trusted[source] = False
        tx.run(_SET_SOURCE, name=source, trusted=False).consume()
    retracted = set(tx.run(_TOMBSTONES, ids=[fact.id for fact in facts]).value())
    facts = [fact for fact in facts if fact.id not in retracted]
    nodes = merge_concepts(
        tx,
        [(fact.head_uri, fact.head, fact.head_language) for fact in facts]
        + [(fact.tail_uri, fact.tail, fact.tail_language) for fact in facts],
    )
    rows: dict[str, tuple[Any, ...]] = {
        f.id: (nodes[f.head_uri], nodes[f.tail_uri], f.relation, f.id, float(f.weight))
        for f in facts
    }
    changed: set[str] = set()
    updates = []
    for fact_id, edge, weight, givers in tx.run(_EXISTING, rows=list(rows.values())).value()[0]:
        head, tail, _, _, offered = rows.pop(fact_id)
        if offered > weight or source not in givers:
            updates.append((edge, max(weight, offered), sorted({*givers, source})))
        # One more source changes no answer, unless it is the first trusted one.
        if offered > weight or (trusted[source] and not any(map(trusted.get, givers))):
            changed.update((head, tail))
    if updates:
        tx.run(_UPDATE, rows=updates).consume()
    if rows:
        tx.run(_CREATE, rows=list(rows.values()), source=source).consume()
        changed.update(node for row in rows.values() for node in row[:2])
    if changed:
        _changed(tx, list(changed))
    return len(rows)


def retract(tx: ManagedTransaction, fact: Fact) -> bool:
    return _edit(tx, _RETRACT, fact)


def restore(tx: ManagedTransaction, fact: Fact) -> bool:
    return _edit(tx, _RESTORE, fact)


def _edit(tx: ManagedTransaction, query: str, fact: Fact) -> bool:
    schema.lock(tx)
    ends = tx.run(query, id=fact.id, head=fact.head_uri, tail=fact.tail_uri).values()
    if ends:
        _changed(tx, ends[0])
    return bool(ends)


def _changed(tx: ManagedTransaction, nodes: list[str]) -> None:
    tx.run(_KEEP_TOP, WIDE._asdict(), nodes=nodes).consume()
    revisions.stamp(tx, nodes)
