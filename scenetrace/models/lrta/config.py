"""The sizes and closed vocabularies of one LRTA model."""

from pydantic import BaseModel, ConfigDict, Field


class Sizes(BaseModel):
    """Widths are multiples of 32, the size of an attention head."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder_layers: int = Field(default=3, ge=1, le=6)
    read_width: int = Field(default=192, gt=0, multiple_of=32)
    read_layers: int = Field(default=2, ge=1)
    think_width: int = Field(default=96, gt=0, multiple_of=32)
    answer_width: int = Field(default=128, gt=0, multiple_of=32)
    answer_layers: int = Field(default=2, ge=1)


class Vocabulary(BaseModel):
    """What the model can say without copying it from the question or the graph.

    `arguments[0]` is the empty slot and `words[0]` ends a sentence.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    arguments: tuple[str, ...]
    answers: tuple[str, ...]
    words: tuple[str, ...]
