"""The Python API. The command line is a thin layer over it."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import TypeAdapter, ValidationError

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath
from scenetrace.formats.gqa_questions import read_questions
from scenetrace.formats.names import triple
from scenetrace.graphstore import Settings, Store
from scenetrace.ingest.captions import ingest_captions
from scenetrace.ingest.knowledge import ingest_knowledge
from scenetrace.ingest.scenes import ingest_scenes
from scenetrace.ingest.starter import SOURCE, ingest_starter, settle_starter
from scenetrace.ingest.summary import KnowledgeSummary, SceneSummary
from scenetrace.records.question import Question
from scenetrace.records.trace import Trace

if TYPE_CHECKING:
    from scenetrace.answering.answerer import Answerer
    from scenetrace.answering.failure import Failure


class Client:
    """An open database, as `scenetrace.open` returns it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._answerers: dict[tuple[str | None, str, Path | None], Answerer] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. A private server keeps running until `scenetrace db stop`."""
        self._store.close()

    def ingest_knowledge(
        self,
        path: StrPath,
        *,
        source: str | None = None,
        trust: bool | None = None,
        languages: Collection[str] = ("en",),
        relations: Collection[str] = (),
        min_weight: float = 0.0,
        encoding: str = "utf-8",
    ) -> KnowledgeSummary:
        """Load a triple table or ConceptNet's assertion dump, plain or gzipped.

        `source` defaults to the file's name. Categories follow trusted sources only, and by
        default a table of at most 20,000 facts is trusted. An empty `languages` or `relations`
        lets everything pass.
        """
        return ingest_knowledge(
            self._store,
            path,
            source=source,
            trust=trust,
            languages=[languages] if isinstance(languages, str) else languages,
            relations=[relations] if isinstance(relations, str) else relations,
            min_weight=min_weight,
            encoding=encoding,
        )

    def ingest_scenes(self, path: StrPath) -> SceneSummary:
        """Load scene graphs in GQA's layout. A scene that has changed gets a new version."""
        return ingest_scenes(self._store, path)

    def ingest_captions(self, path: StrPath, *, encoding: str = "utf-8") -> SceneSummary:
        """Add COCO captions, Visual Genome region descriptions or a table of them to scenes.

        An id that no scene has yet makes a scene with captions only.
        """
        return ingest_captions(self._store, path, encoding=encoding)

    def ingest_starter(self) -> KnowledgeSummary:
        """Load the starter knowledge, which a new private database has already."""
        return ingest_starter(self._store)

    def retract(self, head: str, relation: str, tail: str) -> bool:
        """Withdraw a fact and keep later loads from adding it. False if it is not in the graph."""
        return self._store.retract(*triple(head, relation, tail))

    def restore(self, head: str, relation: str, tail: str) -> bool:
        """Bring back a retracted fact. False if it is not retracted."""
        return self._store.restore(*triple(head, relation, tail))

    def cypher(
        self, query: str, parameters: Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """The rows of a read-only query."""
        return self._store.cypher(query, parameters)

    def ask(
        self,
        scene_id: str | int,
        question: str,
        *,
        reasoner: str = "auto",
        tensors: str | None = None,
        device: str = "auto",
        weights: StrPath | None = None,
    ) -> Trace:
        """Answer a question about a loaded scene. The trace is stored before it is returned."""
        return self._answerer(tensors, device, weights).ask(str(scene_id), question, reasoner)

    def ask_batch(
        self,
        questions: StrPath | Iterable[Question],
        *,
        reasoner: str = "auto",
        tensors: str | None = None,
        device: str = "auto",
        weights: StrPath | None = None,
    ) -> "Iterator[Trace | Failure]":
        """Answer a file or a stream of questions as the result is iterated.

        A refused question or an unknown scene gives a `Failure`, and the rest go on.
        """
        if isinstance(questions, str | os.PathLike):
            rest = read_questions(questions)
            # Reading one question finds a wrong file before the models take their time to load.
            questions = chain(list(islice(rest, 1)), rest)
        return self._answerer(tensors, device, weights).ask_all(questions, reasoner)

    def _answerer(self, tensors: str | None, device: str, weights: StrPath | None) -> "Answerer":
        from scenetrace.answering.answerer import Answerer

        path = None if weights is None else Path(weights)
        with self._lock:
            if (tensors, device, path) not in self._answerers:
                answerer = Answerer(self._store, tensors=tensors, device=device, weights=path)
                self._answerers[tensors, device, path] = answerer
            return self._answerers[tensors, device, path]


def open(
    uri: str | None = None,
    username: str | None = None,
    password: str | None = None,
    database: str | None = None,
    home: StrPath | None = None,
    starter: bool | None = None,
) -> Client:
    """Connect to the Neo4j at `uri`, or else to a private one under `home`, started if need be.

    An argument left out comes from NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD, NEO4J_DATABASE or
    SCENETRACE_HOME. A new private database gets the starter knowledge, unless `starter` or
    SCENETRACE_STARTER is false. `starter=True` loads it into any database that lacks it.
    """
    wanted = _starter_setting() if starter is None else starter
    given: dict[str, Any] = {
        "uri": uri,
        "username": username,
        "password": password,
        "database": database,
        "home": home,
    }
    settings = Settings(**{key: value for key, value in given.items() if value is not None})
    store = Store.open(settings)
    try:
        settle_starter(store, settings.home, wanted)
        if starter and not (SOURCE in store.sources() and store.starter_settled()):
            ingest_starter(store)
    except BaseException:
        store.close()
        raise
    return Client(store)


def _starter_setting() -> bool:
    value = os.environ.get("SCENETRACE_STARTER") or "true"
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise InputError(f"SCENETRACE_STARTER must be true or false, not {value!r}.") from None
