"""Writes traces with their steps, attention and hops."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC
from typing import Any

from neo4j import ManagedTransaction

from scenetrace.errors import InputError, UnknownSceneError
from scenetrace.graphstore.facts import merge_concepts
from scenetrace.records.trace import Node, Step, Trace

# The lock orders this transaction against one that replaces the scene.
_LOCK_SCENES = """
UNWIND $scenes AS row
MATCH (s:Scene {id: row[0], version: row[1]})
SET s.lock = true REMOVE s.lock
RETURN row[0], row[1], elementId(s)
"""
_WRITTEN = "MATCH (t:Trace) WHERE t.id IN $ids RETURN t.id"
_IN_SCENES = {
    "object": "MATCH (n:Object) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
    "region": "MATCH (n:Region) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
    "term": "MATCH (n:Term) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
}
_LOOKUPS = "UNWIND $uris AS uri MERGE (:Lookup {uri: uri})"
_CREATE_TRACES = """
UNWIND $traces AS row
CREATE (t:Trace) SET t = row.trace, t.stale = false
WITH t, row
CALL (t, row) {
  MATCH (scene) WHERE elementId(scene) = row.scene
  CREATE (t)-[:ABOUT]->(scene) SET t.stale = NOT scene.current
}
CALL (t, row) {
  UNWIND row.steps AS step
  CREATE (t)-[:HAS_STEP]->(s:Step) SET s = step
  RETURN collect(s) AS steps
}
FOREACH (i IN range(1, size(steps) - 1) |
  FOREACH (a IN [steps[i - 1]] | FOREACH (b IN [steps[i]] | CREATE (a)-[:NEXT]->(b))))
RETURN collect([row.trace.id, [s IN steps | elementId(s)]])
"""
_CREATE_ATTENTION = """
UNWIND $rows AS row
MATCH (s) WHERE elementId(s) = row[0]
MATCH (n) WHERE elementId(n) = row[1]
CREATE (s)-[:ATTENDED {weight: row[2]}]->(n)
"""
_CREATE_HOPS = """
UNWIND $rows AS row
MATCH (s) WHERE elementId(s) = row[0]
MATCH (head) WHERE elementId(head) = row[1]
MATCH (tail) WHERE elementId(tail) = row[2]
CREATE (s)-[:TRAVERSED]->(h:Hop), (h)-[:FROM]->(head), (h)-[:TO]->(tail) SET h = row[3]
"""
_REVISIONS = """
MATCH (c:Concept) WHERE c.uri IN $uris RETURN collect([c.uri, c.revision])
"""
_MARK_STALE = "MATCH (t:Trace) WHERE t.id IN $ids SET t.stale = true"


def write(tx: ManagedTransaction, traces: Sequence[Trace]) -> None:
    """Write those of `traces` that are not stored yet."""
    versions = sorted({(t.scene_id, t.scene_version) for t in traces if t.scene_id is not None})
    scenes = {(id_, version): node for id_, version, node in tx.run(_LOCK_SCENES, scenes=versions)}
    for id_, version in versions:
        if (id_, version) not in scenes:
            raise UnknownSceneError(f"The store has no version {version} of scene {id_!r}.")
    written = set(tx.run(_WRITTEN, ids=[trace.id for trace in traces]).value())
    traces = list({trace.id: trace for trace in traces if trace.id not in written}.values())
    nodes = _element_ids(tx, [step for trace in traces for step in trace.steps])
    tx.run(_LOOKUPS, uris=sorted({uri for trace in traces for uri in trace.revisions})).consume()
    rows = [_row(trace, scenes.get((trace.scene_id, trace.scene_version))) for trace in traces]
    created = dict(tx.run(_CREATE_TRACES, traces=rows).value()[0])
    steps = [pair for t in traces for pair in zip(t.steps, created[t.id], strict=True)]
    attention = [
        (node, nodes[attended.node], float(attended.weight))
        for step, node in steps
        for attended in step.attended
    ]
    hops = [
        (
            node,
            nodes[hop.head],
            nodes[hop.tail],
            {
                "index": index,
                "edge_id": hop.edge_id,
                "layer": hop.layer,
                "head": hop.head.name,
                "relation": hop.relation,
                "tail": hop.tail.name,
                "weight": float(hop.weight),
                "supporting": bool(hop.supporting),
            },
        )
        for step, node in steps
        for index, hop in enumerate(step.hops)
    ]
    if attention:
        tx.run(_CREATE_ATTENTION, rows=attention).consume()
    if hops:
        tx.run(_CREATE_HOPS, rows=hops).consume()
    recheck(tx, traces)


def recheck(tx: ManagedTransaction, traces: Sequence[Trace]) -> None:
    """Mark those of `traces` that looked up a concept before its latest edit."""
    uris = {uri for trace in traces for uri in trace.revisions}
    now = dict(tx.run(_REVISIONS, uris=list(uris)).value()[0])
    stale = [
        trace.id
        for trace in traces
        if any(now.get(uri, 0) > revision for uri, revision in trace.revisions.items())
    ]
    if stale:
        tx.run(_MARK_STALE, ids=stale).consume()


def _element_ids(tx: ManagedTransaction, steps: Sequence[Step]) -> dict[Node, str]:
    """The stored node for each one that `steps` touch. Concepts are created if absent."""
    nodes = {attended.node for step in steps for attended in step.attended}
    nodes.update(end for step in steps for hop in step.hops for end in (hop.head, hop.tail))
    found: dict[str, str] = {}
    for kind, query in _IN_SCENES.items():
        ids = {node.id for node in nodes if node.kind == kind}
        found |= dict(tx.run(query, ids=list(ids)).value()[0]) if ids else {}
        if missing := ids - found.keys():
            raise InputError(
                f"A trace names the {kind} {min(missing)!r}, which is not in the store."
            )
    concepts = [(n.id, n.name, n.id.split("/")[2]) for n in nodes if n.kind == "concept"]
    found |= merge_concepts(tx, concepts) if concepts else {}
    return {node: found[node.id] for node in nodes}


def _row(trace: Trace, scene: str | None) -> dict[str, Any]:
    return {
        "scene": scene,
        "trace": {
            "id": trace.id,
            "question": trace.question,
            "question_id": trace.question_id,
            "answer": trace.answer,
            "full_answer": trace.full_answer,
            "confidence": float(trace.confidence),
            "reason": trace.reason,
            "reasoner": trace.reasoner,
            "answered_by": trace.answered_by,
            "agreed": trace.agreed,
            "model_version": trace.model_version,
            "created_at": trace.created_at.astimezone(UTC),
            "consulted": list(trace.revisions),
            "revisions": list(trace.revisions.values()),
            **(asdict(trace.grading) if trace.grading else {}),
        },
        "steps": [_step_row(step) for step in trace.steps],
    }


def _step_row(step: Step) -> dict[str, Any]:
    """A property cannot be a map, so names and their weights are two lists in one order."""
    row = {"index": step.index, "operation": step.operation, "instruction": step.instruction}
    for name, pairs in (("module", step.modules), ("word", step.words)):
        if pairs:
            row[f"{name}s"], row[f"{name}_weights"] = map(list, zip(*pairs, strict=True))
    return row
