"""The Python API. The command line is a thin layer over it."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import TypeAdapter, ValidationError

from scenetrace.errors import InputError
from scenetrace.formats.coco import LEAST_SCORE
from scenetrace.formats.files import StrPath
from scenetrace.formats.gqa_questions import read_questions
from scenetrace.formats.names import triple
from scenetrace.graphstore import Settings, Store
from scenetrace.graphstore.photos import Album
from scenetrace.ingest.captions import ingest_captions
from scenetrace.ingest.knowledge import ingest_knowledge
from scenetrace.ingest.scenes import ingest_scenes
from scenetrace.ingest.starter import SOURCE, ingest_starter, settle_starter
from scenetrace.ingest.summary import KnowledgeSummary, PhotoSummary, SceneSummary
from scenetrace.records.question import Question
from scenetrace.records.trace import Trace

if TYPE_CHECKING:
    from scenetrace.answering.answerer import Answerer
    from scenetrace.answering.failure import Failure
    from scenetrace.ingest.images import Reader


class Client:
    """An open database, as `scenetrace.open` returns it."""

    def __init__(self, store: Store, home: Path) -> None:
        self._store, self._album = store, Album(home / "photos")
        self._readers: dict[tuple[object, ...], Reader] = {}
        self._answerers: dict[tuple[object, ...], Answerer] = {}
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

    def ingest_scenes(
        self,
        path: StrPath,
        *,
        annotations: StrPath | None = None,
        min_score: float = LEAST_SCORE,
        weights: StrPath | None = None,
    ) -> SceneSummary:
        """Load scene graphs in GQA's layout, or COCO's boxes with predicted relations.

        A scene that has changed gets a new version. The options are for COCO: `annotations` names
        the categories and image sizes of detection results.
        """
        return ingest_scenes(
            self._store, path, annotations=annotations, min_score=min_score, weights=_path(weights)
        )

    def ingest_images(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        scene_id: str | None = None,
        replace: bool = False,
        labels: Iterable[str] | None = None,
        captions: int | None = None,
        detector: str | None = None,
        embedder: str | None = None,
        captioner: str | None = None,
        device: str = "auto",
        weights: StrPath | None = None,
    ) -> PhotoSummary:
        """Predict and store the graphs of photos, given as files or folders.

        A scene's id is its file's name without the extension, or `scene_id` for one photo. Another
        scene of that id is replaced only with `replace`. A photo that cannot be loaded is listed
        in the summary's `failed`, and the rest go on.
        """
        from scenetrace.ingest.images import Reader, ingest_images

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        listed = [labels] if isinstance(labels, str) else labels or ()
        models = {"detector": detector, "embedder": embedder, "captioner": captioner}
        options = {"labels": tuple(listed) or None, "captions": captions, **models}
        key = device, _path(weights), repr(options)
        with self._lock:
            reader = self._readers.setdefault(key, Reader(options, device, _path(weights)))
        files = [Path(path) for path in given]
        return ingest_images(self._store, self._album, files, reader, scene_id, replace=replace)

    def save_figure(self, trace: Trace, path: StrPath) -> None:
        """Draw the scene's photo once for each step, with that step's objects highlighted."""
        from scenetrace.answering.figure import save_figure

        save_figure(self._store, self._album, trace, Path(path))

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
        scene_id: str | int | Path | None,
        question: str,
        *,
        reasoner: str = "auto",
        tensors: str | None = None,
        device: str = "auto",
        weights: StrPath | None = None,
        retrieval: Mapping[str, object] | None = None,
    ) -> Trace:
        """Answer a question about a loaded scene, or with None about knowledge alone.

        A `pathlib.Path` is a photo, which is loaded first unless it has been. The trace is stored
        before it is returned. `retrieval` changes how HGNMN's facts are chosen: `ranking`,
        `top_k`, `a`, `b` and `relations`.
        """
        answerer = self._answerer(tensors, device, weights, retrieval)
        if isinstance(scene_id, Path):
            answerer.check(question, reasoner)
            scene_id = self._scene_of(scene_id, None, False, device, weights)
        return answerer.ask(None if scene_id is None else str(scene_id), question, reasoner)

    def _scene_of(
        self, photo: Path, scene_id: str | None, replace: bool, device: str, weights: StrPath | None
    ) -> str:
        """The scene that the photo has already, whatever settings made it, or else a new one."""
        from scenetrace.ingest.images import loaded_as

        if known := loaded_as(self._store, photo, scene_id):
            return known
        summary = self.ingest_images(
            photo, scene_id=scene_id, replace=replace, device=device, weights=weights
        )
        for cause in summary.failed.values():
            raise InputError(cause)
        return summary.ids[str(photo)]

    def ask_batch(
        self,
        questions: StrPath | Iterable[Question],
        *,
        reasoner: str = "auto",
        tensors: str | None = None,
        device: str = "auto",
        weights: StrPath | None = None,
        retrieval: Mapping[str, object] | None = None,
    ) -> "Iterator[Trace | Failure]":
        """Answer a file or a stream of questions as the result is iterated.

        A refused question or an unknown scene gives a `Failure`, and the rest go on.
        """
        if isinstance(questions, str | os.PathLike):
            rest = read_questions(questions)
            # Reading one question finds a wrong file before the models take their time to load.
            questions = chain(list(islice(rest, 1)), rest)
        return self._answerer(tensors, device, weights, retrieval).ask_all(questions, reasoner)

    def _answerer(
        self,
        tensors: str | None,
        device: str,
        weights: StrPath | None,
        retrieval: Mapping[str, object] | None,
    ) -> "Answerer":
        from scenetrace.answering.answerer import Answerer

        path = _path(weights)
        key = tensors, device, path, repr(retrieval or {})
        with self._lock:
            if key not in self._answerers:
                self._answerers[key] = Answerer(
                    self._store, tensors=tensors, device=device, weights=path, retrieval=retrieval
                )
            return self._answerers[key]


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
    return Client(store, settings.home)


def _path(given: StrPath | None) -> Path | None:
    return None if given is None else Path(given)


def _starter_setting() -> bool:
    value = os.environ.get("SCENETRACE_STARTER") or "true"
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise InputError(f"SCENETRACE_STARTER must be true or false, not {value!r}.") from None
