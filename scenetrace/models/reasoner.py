"""The reasoners behind one interface: questions and subgraphs in, traces out."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenetrace.errors import InputError
from scenetrace.models.calibration import Evidence, confidence, logit
from scenetrace.models.exact import execute, needs
from scenetrace.models.layout import lay_out
from scenetrace.models.lrta.inference import Inference, infer
from scenetrace.models.lrta.parser import Reading, parse
from scenetrace.models.lrta.spans import question_words
from scenetrace.models.weights import Weights
from scenetrace.records.execution import Execution
from scenetrace.records.program import Operation
from scenetrace.records.subgraph import Subgraph
from scenetrace.records.trace import UNKNOWN, Trace
from scenetrace.records.words import same_answer

REASONERS = ("auto", "lrta", "exact")
# Read would sooner bet on any other program than on one this unlikely.
_LEAST_PROBABILITY = 0.1
_NOT_UNDERSTOOD = "The question could not be read as one about the scene's objects."


@dataclass(frozen=True)
class Opinion:
    """One engine's answer. `model` names the calibration that turns `evidence` into confidence."""

    engine: str
    execution: Execution
    model: str
    evidence: Evidence


def check_reasoner(name: str) -> None:
    if name not in REASONERS:
        raise InputError(f"Unknown reasoner {name!r}: use {', '.join(REASONERS)}.")


class Reasoner:
    """`read` comes first, because the program says which facts the subgraph must hold."""

    def __init__(self, weights: Weights, library: str) -> None:
        self._weights = weights
        self._library = library

    def read(self, questions: Sequence[str]) -> list[Reading]:
        return parse(self._weights.model, questions, [question_words(text) for text in questions])

    def answer(
        self, readings: Sequence[Reading], subgraphs: Sequence[Subgraph], reasoner: str
    ) -> list[Trace]:
        results = self.run(readings, subgraphs, reasoner)
        return [
            self._trace(reading, subgraph, opinions_of(reading, *result), reasoner)
            for reading, subgraph, result in zip(readings, subgraphs, results, strict=True)
        ]

    def run(
        self, readings: Sequence[Reading], subgraphs: Sequence[Subgraph], reasoner: str
    ) -> list[tuple[Execution | None, Inference | None]]:
        """What the executor and LRTA's engine find; None for one that `reasoner` does not use."""
        check_reasoner(reasoner)
        pairs = list(zip(readings, subgraphs, strict=True))
        exact: Sequence[Execution | None] = [None] * len(pairs)
        neural: Sequence[Inference | None] = [None] * len(pairs)
        if reasoner != "lrta":
            exact = [execute(reading.program, graph, reading.text) for reading, graph in pairs]
        if reasoner != "exact":
            layouts = [lay_out(graph, needs(reading.program).relations) for reading, graph in pairs]
            neural = infer(self._weights.model, readings, layouts, self._library)
        return list(zip(exact, neural, strict=True))

    def _trace(
        self, reading: Reading, subgraph: Subgraph, opinions: list[Opinion], reasoner: str
    ) -> Trace:
        def rated(opinion: Opinion) -> float:
            return confidence(self._weights.calibration.get(opinion.model, {}), opinion.evidence)

        # A guess never overrules the executor's finding that the scene lacks something.
        first = opinions[0].execution.answer
        differing = [o for o in opinions[1:] if not same_answer(o.execution.answer, first)]
        rivals = [o for o in differing if UNKNOWN not in (first, o.execution.answer)]
        best = max([opinions[0], *rivals], key=rated)
        result = best.execution
        return Trace(
            scene_id=subgraph.scene.id,
            scene_version=subgraph.version,
            question=reading.text,
            answer=result.answer,
            full_answer=result.full_answer,
            confidence=rated(best),
            reasoner=reasoner,
            model_version=self._weights.version,
            steps=result.steps,
            answered_by=best.engine,
            agreed=tuple(
                o.engine for o in opinions if same_answer(o.execution.answer, result.answer)
            ),
            reason=result.reason,
            revisions=subgraph.revisions,
        )


def opinions_of(
    reading: Reading, exact: Execution | None, neural: Inference | None
) -> list[Opinion]:
    """What each engine says, `exact` first, with the evidence on whether it is right."""
    evidence = {"bias": 1.0, "read": logit(reading.probability)}
    executions = {}
    if exact:
        executions["exact"] = exact
        evidence |= {f"doubt {doubt}": 1.0 for doubt in exact.doubts}
        evidence["ambiguous"] = float(exact.ambiguous)
    if neural:
        executions["lrta"] = neural.execution
        evidence["think"] = logit(neural.probability)
    if exact and neural and not same_answer(exact.answer, neural.execution.answer):
        evidence |= {"differ": 1.0, "think differs": evidence["think"]}
    unsupported = any(step.operation is Operation.UNSUPPORTED for step in reading.program)
    opinions = []
    for engine, execution in executions.items():
        if unsupported or reading.probability < _LEAST_PROBABILITY:
            execution = Execution(UNKNOWN, _NOT_UNDERSTOOD, (), _NOT_UNDERSTOOD)
        form = execution.answer if execution.answer in ("yes", "no") else "open"
        own = {UNKNOWN: 1.0} if execution.answer == UNKNOWN else evidence | {form: 1.0}
        model = engine if len(executions) == 1 else f"auto {engine}"
        opinions.append(Opinion(engine, execution, model, own))
    return opinions
