"""A stream of questions, answered and stored a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence

from scenetrace.answering.failure import Failure
from scenetrace.errors import InputError
from scenetrace.graphstore import Store
from scenetrace.records.question import Question
from scenetrace.records.trace import Trace

BATCH = 128

Answered = tuple[Sequence[Question], Sequence[Trace | InputError]]


def recorded(store: Store, answered: Iterable[Answered]) -> Iterator[Trace | Failure]:
    """One result for each question, in order. A trace is committed before it is yielded."""
    for batch, results in answered:
        stored = iter(store.write_traces([each for each in results if isinstance(each, Trace)]))
        for question, result in zip(batch, results, strict=True):
            yield next(stored) if isinstance(result, Trace) else Failure(question.id, str(result))
