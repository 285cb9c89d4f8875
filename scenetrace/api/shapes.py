"""The shapes that several routes share."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from scenetrace.api import limits
from scenetrace.api.access import Caller
from scenetrace.formats.names import MAX_NAME
from scenetrace.maintenance.editing import MAX_REMARK, EditOptions

T = TypeVar("T")

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Remark = Annotated[str, Field(max_length=MAX_REMARK)]
Number = Annotated[int, Field(ge=1, le=2**31)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE)]
Reasoner = Literal["auto", "lrta", "hgnmn", "exact"]


class Body(BaseModel):
    """A mistyped key is refused, since `dryrun` must not pass for a real edit."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def example(**values: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [values]})


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(None, description="Send it as `cursor` for the next page.")


class Editing(Body):
    by: Remark | None = Field(None, description="With a token, its name is used instead.")
    why: Remark | None = None
    dry_run: bool = False
    answers: bool = Field(False, description="A dry run that finds the answers that would change.")

    def options(self, caller: Caller) -> EditOptions:
        by = caller.name or self.by
        return {"by": by, "why": self.why, "dry_run": self.dry_run, "answers": self.answers}


class Attended(BaseModel):
    kind: Literal["object", "region", "term", "concept"]
    id: str
    name: str
    weight: float


class Hop(BaseModel):
    edge_id: str
    layer: Literal["visual", "semantic", "commonsense", "geometry", "check", "cross"]
    head: str
    relation: str
    tail: str
    head_id: str
    tail_id: str
    weight: float
    supporting: bool


class Word(BaseModel):
    word: str
    weight: float


class Step(BaseModel):
    index: int
    operation: str
    instruction: str
    modules: dict[str, float]
    words: list[Word]
    attended: list[Attended]
    hops: list[Hop]


class Feedback(BaseModel):
    verdict: Literal["right", "wrong"]
    by: str
    answer: str | None
    note: str | None
    at: datetime


class Trace(BaseModel):
    trace_id: str
    question_id: str | None
    scene_id: str | None = Field(examples=["demo-kitchen"])
    scene_version: int | None
    question: str = Field(examples=["What color is the mug?"])
    answer: str = Field(examples=["red"])
    full_answer: str = Field(examples=["The mug is red."])
    confidence: float = Field(examples=[0.99])
    reason: str | None = Field(description='Why the answer is "unknown".')
    reasoner: str
    answered_by: str
    agreed: list[str]
    model_version: str
    created_at: datetime
    stale: bool
    rechecks: str | None
    rechecked_by: str | None
    feedback: list[Feedback]
    steps: list[Step]


class AnswerChange(BaseModel):
    trace_id: str
    scene_id: str | None
    question: str
    before: str
    after: str
    new_trace_id: str | None
    changed: bool


class FactState(BaseModel):
    status: Literal["live", "retracted", "absent"]
    weight: float | None
    sources: list[str]


class Triple(BaseModel):
    id: str
    head: str
    relation: str
    tail: str


class Fact(FactState, Triple):
    pass


class Change(Triple):
    before: FactState
    after: FactState


class Edit(BaseModel):
    id: int | None = Field(description="Null for a dry run, or if there was nothing to change.")
    kind: str
    summary: str
    by: str
    why: str | None
    at: datetime | None
    changes: list[Change]
    change_count: int
    alias: str | None
    merged_into: str | None
    scene_id: str | None
    scene_version: int | None
    corrections: list[dict[str, str]]
    undoes: int | None
    undone_by: int | None
    dry_run: bool
    stale: int | None = Field(description="The traces that it marks.")
    answers: list[AnswerChange] | None
    answers_tried: int | None
