"""Constraints, indexes, and the one node that holds the store's own state."""

import re

from neo4j import ManagedTransaction, Record

from scenetrace.errors import DatabaseError
from scenetrace.graphstore.connection import Connection

VERSION = 1
LABELS = (
    "Caption", "Concept", "Hop", "Lookup", "Object", "Region", "Scene", "Source", "Step", "Term",
    "Tombstone", "Trace",
)  # fmt: skip

_OLDEST_SERVER = (5, 26)
_UNIQUE = {
    "schema": "(n:ScenetraceSchema) REQUIRE n.id",
    "concept": "(n:Concept) REQUIRE n.uri",
    "lookup": "(n:Lookup) REQUIRE n.uri",
    "object": "(n:Object) REQUIRE n.id",
    "region": "(n:Region) REQUIRE n.id",
    "scene": "(n:Scene) REQUIRE (n.id, n.version)",
    "source": "(n:Source) REQUIRE n.name",
    "term": "(n:Term) REQUIRE n.id",
    "tombstone": "(n:Tombstone) REQUIRE n.id",
    "trace": "(n:Trace) REQUIRE n.id",
}
_INDEXED = {
    "concept_key": "(n:Concept) ON n.key",
    "concept_name": "(n:Concept) ON n.name",
    "hop_edge": "(n:Hop) ON n.edge_id",
    "scene_id": "(n:Scene) ON n.id",
    "scene_photo": "(n:Scene) ON n.photo",
    "trace_created": "(n:Trace) ON n.created_at",
    "trace_run": "(n:Trace) ON n.run",
    "trace_stale": "(n:Trace) ON n.stale",
}
_DEFINITIONS = {
    f"scenetrace_{name}": f"CREATE CONSTRAINT scenetrace_{name} IF NOT EXISTS FOR {on} IS UNIQUE"
    for name, on in _UNIQUE.items()
} | {
    f"scenetrace_{name}": f"CREATE INDEX scenetrace_{name} IF NOT EXISTS FOR {on}"
    for name, on in _INDEXED.items()
}

_STATE = """
MATCH (s:ScenetraceSchema)
RETURN s.version AS version, s.revision > s.swept AS unswept, s.starter_settled AS starter_settled
"""
_USED_LABELS = " UNION ".join(
    f"MATCH (:{label}) RETURN '{label}' AS label LIMIT 1" for label in LABELS
)
_CREATE = """
MERGE (s:ScenetraceSchema {id: 1})
ON CREATE SET s.version = $version, s.revision = 0, s.swept = 0, s.starter_settled = false
"""
# Neo4j has no statement for locking, but any write to a node locks it until the commit.
_LOCK = """
MATCH (s:ScenetraceSchema) SET s.lock = true REMOVE s.lock
RETURN s.revision AS revision, s.swept AS swept
"""


def prepare(connection: Connection) -> bool:
    """Make the database ready. True if a writer has left its sweep undone."""
    with connection.session() as session:
        result = session.run(_STATE)
        state = next(iter(list(result)), None)
        agent = result.consume().server.agent
    release = tuple(int(part) for part in re.findall(r"\d+", agent)[1:3])
    if agent.startswith("Neo4j/") and release < _OLDEST_SERVER:
        raise DatabaseError(f"NEO4J_URI names {agent}; scenetrace needs Neo4j 5.26 or later.")
    if state is None:
        _create(connection)
        return False
    if state["version"] > VERSION:
        raise DatabaseError(
            f"The database has schema version {state['version']}, and this scenetrace knows "
            f"only version {VERSION}. Upgrade scenetrace."
        )
    return bool(state["unswept"])


def lock(tx: ManagedTransaction) -> Record:
    """Wait for other writers of facts and scenes. Gives the store's `revision` and `swept`."""
    state = tx.run(_LOCK).single()
    if state is None:
        raise DatabaseError("The database was emptied while in use. Open the store again.")
    return state


def starter_settled(tx: ManagedTransaction) -> bool:
    return any(tx.run(_STATE).value("starter_settled"))


def settle_starter(tx: ManagedTransaction) -> None:
    tx.run("MATCH (s:ScenetraceSchema) SET s.starter_settled = true").consume()


def _create(connection: Connection) -> None:
    if foreign := connection.read(_foreign_labels):
        raise DatabaseError(
            f"The database has {', '.join(foreign)} nodes that scenetrace did not create, and "
            "it needs those labels for itself. Point NEO4J_URI or NEO4J_DATABASE at another "
            "database, or unset NEO4J_URI to use a private one."
        )
    connection.write(_define)
    connection.write(lambda tx: tx.run("CALL db.awaitIndexes(300)").consume())
    # The state node comes last, so that finding it means that everything else is there.
    connection.write(lambda tx: tx.run(_CREATE, version=VERSION).consume())


def _foreign_labels(tx: ManagedTransaction) -> list[str]:
    used = sorted(tx.run(_USED_LABELS).value())
    # Another process may have set the store up and written to it since we first looked.
    return [] if tx.run(_STATE).values() else used


def _define(tx: ManagedTransaction) -> None:
    present = set(tx.run("SHOW INDEXES YIELD name").value())
    for name, statement in _DEFINITIONS.items():
        if name not in present:
            tx.run(statement).consume()
