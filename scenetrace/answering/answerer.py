"""Read the question, pull its subgraph, reason, record the trace."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scenetrace.answering.failure import Failure
from scenetrace.errors import InputError, UnknownSceneError
from scenetrace.graphstore import Store
from scenetrace.models.device import choose_device
from scenetrace.models.exact import needs
from scenetrace.models.heterograph import choose_library
from scenetrace.models.lrta.parser import Reading, with_program
from scenetrace.models.lrta.spans import question_words
from scenetrace.models.reasoner import Reasoner, check_reasoner
from scenetrace.models.weights import load_weights
from scenetrace.records.question import Question
from scenetrace.records.subgraph import Subgraph
from scenetrace.records.trace import Trace

BATCH = 64


@dataclass(frozen=True)
class Case:
    """All that a reasoner is given."""

    reading: Reading
    subgraph: Subgraph


class Answerer:
    def __init__(
        self,
        store: Store,
        *,
        tensors: str | None = None,
        device: str = "auto",
        weights: Path | None = None,
    ) -> None:
        library = choose_library(tensors)
        self._store = store
        self._reasoner = Reasoner(load_weights(weights, choose_device(device)), library)

    def ask(self, scene_id: str, question: str, reasoner: str) -> Trace:
        (case,) = self.pull([Question("", scene_id, question)])
        if isinstance(case, InputError):
            raise case
        (trace,) = self.reason([case], reasoner)
        self.record([trace])
        return trace

    def ask_all(self, questions: Iterable[Question], reasoner: str) -> Iterator[Trace | Failure]:
        """One result for each question, in order. A trace is committed before it is yielded."""
        check_reasoner(reasoner)
        for batch in batches(questions):
            cases = self.pull(batch)
            traces = iter(self.reason([c for c in cases if isinstance(c, Case)], reasoner))
            results = [
                replace(next(traces), question_id=question.id)
                if isinstance(case, Case)
                else Failure(question.id, str(case))
                for question, case in zip(batch, cases, strict=True)
            ]
            self.record([result for result in results if isinstance(result, Trace)])
            yield from results

    def pull(
        self, questions: Sequence[Question], *, oracle: bool = False
    ) -> list[Case | InputError]:
        """Only text and scene id are used, unless `oracle` puts in the question's true program."""
        results: dict[int, Case | InputError] = {}
        for index, question in enumerate(questions):
            try:
                question_words(question.text)
            except InputError as error:
                results[index] = error
        usable = {i: question for i, question in enumerate(questions) if i not in results}
        if usable:
            readings = self._reasoner.read([question.text for question in usable.values()])
            pairs = [
                (q.scene_id, with_program(reading, q.program) if oracle and q.program else reading)
                for q, reading in zip(usable.values(), readings, strict=True)
            ]
            subgraphs = self._store.subgraphs([(scene, needs(r.program)) for scene, r in pairs])
            for index, (scene, reading), subgraph in zip(usable, pairs, subgraphs, strict=True):
                results[index] = Case(reading, subgraph) if subgraph else _unknown_scene(scene)
        return [results[index] for index in range(len(questions))]

    def reason(self, cases: Sequence[Case], reasoner: str) -> list[Trace]:
        readings, subgraphs = [c.reading for c in cases], [c.subgraph for c in cases]
        return self._reasoner.answer(readings, subgraphs, reasoner) if cases else []

    def record(self, traces: Sequence[Trace]) -> None:
        self._store.write_traces(traces)


def batches(questions: Iterable[Question]) -> Iterator[list[Question]]:
    """If the file breaks off, the questions before the break still come, and then the error."""
    batch: list[Question] = []
    try:
        for question in questions:
            batch.append(question)
            if len(batch) == BATCH:
                yield batch
                batch = []
    except InputError:
        yield batch
        raise
    if batch:
        yield batch


def _unknown_scene(scene_id: str) -> UnknownSceneError:
    return UnknownSceneError(
        f"There is no scene {scene_id[:100]!r}. Load it with `scenetrace ingest scenes`."
    )
