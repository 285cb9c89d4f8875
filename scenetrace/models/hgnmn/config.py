"""The settings of one HGNMN model."""

from pydantic import BaseModel, ConfigDict, Field

# What each graph can do at a step. The two CrossGraph modules read the next graph and the last.
MODULES = ("find", "and", "filter", "relate", "cross_next", "cross_last", "noop")
FIND, AND, FILTER, RELATE, CROSS_NEXT, CROSS_LAST, NOOP = range(len(MODULES))


class Sizes(BaseModel):
    """`steps` is the paper's T. Without `pointing`, only the paper's classifier answers."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: int = Field(default=12, ge=1, le=32)
    question_width: int = Field(default=192, gt=0, multiple_of=2)
    graph_width: int = Field(default=32, gt=0)
    pointing: bool = True
