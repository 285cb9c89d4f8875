"""Writes traces with their steps, attention and hops."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC
from typing import Any

from neo4j import ManagedTransaction

from scenetrace.errors import InputError, NotFoundError, UnknownSceneError
from scenetrace.graphstore import concepts, schema
from scenetrace.records.fact import Concept
from scenetrace.records.trace import Feedback, Node, Step, Trace

# The lock orders this transaction against one that replaces the scene.
_LOCK_SCENES = """
UNWIND $scenes AS row
MATCH (s:Scene {id: row[0], version: row[1]})
SET s.lock = true REMOVE s.lock
RETURN row[0], row[1], elementId(s)
"""
_TAKEN = """
MATCH (t:Trace) WHERE t.id IN $ids RETURN t.id AS taken
UNION MATCH (t:Trace) WHERE t.idempotency_key IN $keys RETURN t.idempotency_key AS taken
UNION MATCH ()-[:RECHECKS]->(t:Trace) WHERE t.id IN $old RETURN 'after ' + t.id AS taken
"""
_IN_SCENES = {
    "object": "MATCH (n:Object) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
    "region": "MATCH (n:Region) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
    "term": "MATCH (n:Term) WHERE n.id IN $ids RETURN collect([n.id, elementId(n)])",
}
_LOOKUPS = "UNWIND $uris AS uri MERGE (:Lookup {uri: uri})"
_CREATE_TRACES = """
UNWIND $traces AS row
CREATE (t:Trace) SET t = row.trace
WITH t, row
CALL (t, row) {
  MATCH (scene) WHERE elementId(scene) = row.scene
  CREATE (t)-[:ABOUT]->(scene) SET t.stale = t.stale OR NOT scene.current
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
CREATE (s)-[:ATTENDED {weight: row[2], index: row[3], name: row[4]}]->(n)
"""
_CREATE_HOPS = """
UNWIND $rows AS row
MATCH (s) WHERE elementId(s) = row[0]
MATCH (head) WHERE elementId(head) = row[1]
MATCH (tail) WHERE elementId(tail) = row[2]
CREATE (s)-[:TRAVERSED]->(h:Hop), (h)-[:FROM]->(head), (h)-[:TO]->(tail) SET h = row[3]
"""
_LINK = """
UNWIND $rows AS row
MATCH (new:Trace {id: row[0]}), (old:Trace {id: row[1]})
CREATE (new)-[:RECHECKS]->(old)
"""
_FEEDBACK = """
UNWIND $rows AS row
MATCH (t:Trace {id: row[0]})
CREATE (t)-[:HAS_FEEDBACK]->(f:Feedback) SET f = row[1]
RETURN count(f)
"""
_REVISIONS = """
MATCH (c:Concept) WHERE c.uri IN $uris RETURN collect([c.uri, c.revision])
"""
_MARK_STALE = "MATCH (t:Trace) WHERE t.id IN $ids SET t.stale = true"


def write(tx: ManagedTransaction, traces: Sequence[Trace]) -> list[str]:
    """Write those of `traces` whose id, key and old trace no other has. Gives their ids."""
    if any(trace.rechecks for trace in traces):
        schema.lock(tx)
    versions = sorted({(t.scene_id, t.scene_version) for t in traces if t.scene_id is not None})
    scenes = {(id_, version): node for id_, version, node in tx.run(_LOCK_SCENES, scenes=versions)}
    for id_, version in versions:
        if (id_, version) not in scenes:
            raise UnknownSceneError(f"The store has no version {version} of scene {id_!r}.")
    traces = _unclaimed(tx, traces)
    nodes = _element_ids(tx, [step for trace in traces for step in trace.steps])
    tx.run(_LOOKUPS, uris=sorted({uri for trace in traces for uri in trace.revisions})).consume()
    rows = [_row(trace, scenes.get((trace.scene_id, trace.scene_version))) for trace in traces]
    created = dict(tx.run(_CREATE_TRACES, traces=rows).value()[0])
    steps = [pair for t in traces for pair in zip(t.steps, created[t.id], strict=True)]
    attention = [
        # A region has no name of its own, only the one that a second look tried on it.
        (node, nodes[a.node], float(a.weight), i, a.node.name if a.node.kind == "region" else None)
        for step, node in steps
        for i, a in enumerate(step.attended)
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
    if links := [(trace.id, trace.rechecks) for trace in traces if trace.rechecks]:
        tx.run(_LINK, rows=links).consume()
    if verdicts := [(trace.id, asdict(each)) for trace in traces for each in trace.feedback]:
        tx.run(_FEEDBACK, rows=verdicts).consume()
    mark_overtaken(tx, traces)
    return [trace.id for trace in traces]


def _unclaimed(tx: ManagedTransaction, traces: Sequence[Trace]) -> list[Trace]:
    ids, keys, old = zip(*((t.id, t.idempotency_key, t.rechecks) for t in traces), strict=True)
    wanted = {"keys": list(filter(None, keys)), "old": list(filter(None, old))}
    taken, kept = set(tx.run(_TAKEN, wanted, ids=ids).value()), []
    for trace in traces:
        claims = {trace.id, trace.idempotency_key, trace.rechecks and f"after {trace.rechecks}"}
        if not claims & taken:
            taken |= claims - {None}
            kept.append(trace)
    return kept


def add_feedback(tx: ManagedTransaction, trace_id: str, feedback: Feedback) -> None:
    if not tx.run(_FEEDBACK, rows=[(trace_id, asdict(feedback))]).value()[0]:
        raise NotFoundError(f"There is no trace {trace_id[:100]!r}.")


def revisions_now(tx: ManagedTransaction, traces: Iterable[Trace]) -> dict[str, int]:
    """Of the concepts that `traces` looked up, and that exist."""
    uris = {uri for trace in traces for uri in trace.revisions}
    return dict(tx.run(_REVISIONS, uris=list(uris)).value()[0])


def mark_overtaken(tx: ManagedTransaction, traces: Sequence[Trace]) -> list[str]:
    """Mark those of `traces` that looked up a concept before its latest edit."""
    now = revisions_now(tx, traces)
    stale = [
        trace.id
        for trace in traces
        if any(now.get(uri, 0) > revision for uri, revision in trace.revisions.items())
    ]
    if stale:
        tx.run(_MARK_STALE, ids=stale).consume()
    return stale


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
    found |= concepts.merge(tx, (Concept.at(n.id) for n in nodes if n.kind == "concept"))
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
            "stale": trace.stale,
            "idempotency_key": trace.idempotency_key,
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
