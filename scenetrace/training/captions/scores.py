"""Scores predicted tuples against FACTUAL's."""

from collections.abc import Sequence
from typing import NamedTuple

from scenetrace.formats.factual import ParsedCaption
from scenetrace.models.captions.tree import Tuple


class Scores(NamedTuple):
    """`exact` is the share of captions whose set of tuples is right. The rest count tuples."""

    captions: int
    exact: float
    precision: float
    recall: float
    f1: float


def score(rows: Sequence[ParsedCaption], predicted: Sequence[Sequence[Tuple]]) -> Scores:
    pairs = [(set(row.tuples), set(found)) for row, found in zip(rows, predicted, strict=True)]
    right = sum(len(gold & found) for gold, found in pairs)
    wanted, given = sum(len(gold) for gold, _ in pairs), sum(len(found) for _, found in pairs)
    return Scores(
        captions=len(pairs),
        exact=sum(gold == found for gold, found in pairs) / max(len(pairs), 1),
        precision=right / max(given, 1),
        recall=right / max(wanted, 1),
        f1=2 * right / max(wanted + given, 1),
    )
