"""The one door to the database."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from scenetrace.errors import DatabaseError
from scenetrace.graphstore import candidates as candidate_queries
from scenetrace.graphstore import console, migrations, photos, revisions, schema
from scenetrace.graphstore import facts as fact_queries
from scenetrace.graphstore import scenes as scene_queries
from scenetrace.graphstore import traces as trace_queries
from scenetrace.graphstore.connection import Connection
from scenetrace.graphstore.scenes import SceneWrite
from scenetrace.graphstore.settings import Settings
from scenetrace.graphstore.subgraphs import around, pull
from scenetrace.records.fact import Fact
from scenetrace.records.reach import Candidates
from scenetrace.records.scene import Box, Photo, Scene
from scenetrace.records.subgraph import Needs, Subgraph
from scenetrace.records.trace import Trace
from scenetrace.records.words import normalise


class Store:
    """Facts, scenes and traces in Neo4j. Threads and processes may use it at the same time.

    Each write is one transaction, so callers split large loads into batches.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._neighbourhoods = candidate_queries.Cache()

    @classmethod
    def open(cls, settings: Settings | None = None) -> Self:
        """Connect, starting the private server if `settings` names no other."""
        store = cls(Connection(settings or Settings()))
        try:
            state = migrations.prepare(store._connection)
            if state.restoring:
                raise DatabaseError(schema.RESTORING)
            if state.unswept:
                store._sweep()
        except BaseException:
            store.close()
            raise
        return store

    @property
    def private(self) -> bool:
        """Whether the server is scenetrace's own."""
        return self._connection.private

    def close(self) -> None:
        """Disconnect. A private server keeps running."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write_facts(self, facts: Sequence[Fact], source: str) -> int:
        """Record that `source` gives `facts`, and return how many of them were new.

        A fact keeps the highest weight it was given, and stays retracted if it was. Trust comes
        from `set_source`, not from `Fact.trusted`; a source starts out untrusted.
        """
        fact_queries.check_name(source, "A source's name")
        if not facts:
            return 0
        new = self._connection.write(fact_queries.write, fact_queries.distinct(facts), source)
        self._sweep()
        return new

    def set_source(self, name: str, trusted: bool) -> None:
        """Say whether category look-ups follow the facts of a source."""
        fact_queries.check_name(name, "A source's name")
        self._connection.write(fact_queries.set_source, name, trusted)
        self._sweep()

    def sources(self) -> dict[str, bool]:
        """Every source, and whether it is trusted."""
        return self._connection.read(fact_queries.sources)

    def trusted_facts(self) -> Iterator[Fact]:
        """Every fact that a trusted source gives, sorted by head, relation and tail."""
        return iter(self._connection.read(fact_queries.trusted_facts))

    def retract(self, head: str, relation: str, tail: str) -> bool:
        """Remove an English fact and keep later loads from adding it. False if it is absent."""
        done = self._connection.write(fact_queries.retract, _fact(head, relation, tail))
        self._sweep()
        return done

    def restore(self, head: str, relation: str, tail: str) -> bool:
        """Undo a retraction. False if the fact is not retracted."""
        done = self._connection.write(fact_queries.restore, _fact(head, relation, tail))
        self._sweep()
        return done

    def starter_settled(self) -> bool:
        """Whether the starter knowledge was fully loaded, or declined."""
        return self._connection.read(schema.state).starter_settled

    def settle_starter(self) -> None:
        self._connection.write(schema.settle_starter)

    def write_scenes(self, scenes: Sequence[Scene]) -> list[SceneWrite]:
        """Store each scene that differs from the current one of its id, as a new version."""
        for scene in scenes:
            scene_queries.check(scene)
        return self._connection.write(scene_queries.write, scenes, {}) if scenes else []

    def update_scenes(self, ids: Sequence[str], change: scene_queries.Change) -> list[SceneWrite]:
        """Store what `change` makes of the current scenes among `ids`, with no writer in between.

        `change` runs again if the transaction is retried.
        """
        return self._connection.write(scene_queries.update, ids, change) if ids else []

    def scenes(self, ids: Sequence[str]) -> dict[str, Scene]:
        """The current scene of each of `ids` that exists."""
        found, _ = self._connection.read(scene_queries.read, ids)
        return {id_: scene for id_, (scene, _) in found.items()}

    def scene_of_photo(self, photo: Photo) -> str | None:
        """The id of a current scene that was made from the same photo in the same way."""
        return self._connection.read(photos.scene_of, photo)

    def frame(
        self, scene_id: str, version: int, ids: Sequence[str]
    ) -> tuple[str | None, float | None, float | None, dict[str, Box]]:
        """A version's photo, width and height, and the box of each of `ids` that has one."""
        return self._connection.read(photos.frame, scene_id, version, ids)

    def current_scenes(self, page_size: int = 100) -> Iterator[Scene]:
        """The current version of every scene, in id order."""
        after = ""
        while page := self._connection.read(scene_queries.page, after, page_size):
            yield from page
            after = page[-1].id

    def subgraphs(self, requests: Sequence[tuple[str, Needs]]) -> list[Subgraph | None]:
        """The subgraph for each scene id and what its question needs; None for an unknown id."""
        return self._connection.read(pull, requests) if requests else []

    def around(self, requests: Sequence[tuple[Scene, int, Needs]]) -> list[Subgraph]:
        """The subgraph for each given scene, with its version and what its question needs."""
        return self._connection.read(around, requests) if requests else []

    def candidates(self, requests: Sequence[tuple[Scene, str]]) -> list[Candidates]:
        """The facts that each question can reach from its scene and its own words."""
        if not requests:
            return []
        return self._connection.read(candidate_queries.pull, requests, self._neighbourhoods)

    def relation_types(self) -> list[str]:
        """The relationship types in use, apart from the schema's own."""
        return self._connection.read(candidate_queries.relation_types)

    def write_traces(self, traces: Sequence[Trace]) -> None:
        """Store all of `traces` or none. One that an edit has overtaken is marked stale."""
        if traces:
            self._connection.write(trace_queries.write, traces)
            # An edit that swept while these were uncommitted could not see them.
            self._connection.write(trace_queries.recheck, traces)

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> list[dict[str, Any]]:
        """Run a read-only query. Rows hold JSON values only; too many of them is an error."""
        with self._connection.session() as session:
            return console.run(session, query, parameters or {}, timeout, max_rows)

    def _sweep(self) -> None:
        while not self._connection.write(revisions.sweep):
            pass


def _fact(head: str, relation: str, tail: str) -> Fact:
    fact_queries.check_relation(relation)
    return Fact(normalise(head), relation, normalise(tail))
