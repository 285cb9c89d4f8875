"""One safetensors file holds a model's weights, sizes, vocabulary and calibration."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from scenetrace.errors import ModelError
from scenetrace.models.calibration import Coefficients
from scenetrace.models.lrta.config import Sizes, Vocabulary
from scenetrace.models.lrta.model import Lrta

FILE_NAME = "lrta.safetensors"
SHIPPED = Path(__file__).with_name("shipped") / FILE_NAME


class _Description(BaseModel):
    format: Literal[1]
    model: Literal["lrta"]
    sizes: Sizes
    vocabulary: Vocabulary
    calibration: dict[str, Coefficients]


@dataclass(frozen=True)
class Weights:
    """`version` ends in the start of the file's SHA-256."""

    model: Lrta
    calibration: dict[str, Coefficients]
    version: str


def save_weights(path: Path, model: Lrta, calibration: dict[str, Coefficients]) -> None:
    """Write in half precision, replacing `path` in one move."""
    description = _Description(
        format=1,
        model="lrta",
        sizes=model.sizes,
        vocabulary=model.vocabulary,
        calibration=calibration,
    )
    state = {name: tensor.half().cpu() for name, tensor in model.state_dict().items()}
    partial = path.with_suffix(".partial")
    save_file(state, partial, {"scenetrace": description.model_dump_json()})
    partial.replace(path)


def load_weights(path: Path | None, device: torch.device) -> Weights:
    """`path` is a weights file or a training run's folder; None gives the shipped weights."""
    path = SHIPPED if path is None else path / FILE_NAME if path.is_dir() else path
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        with safe_open(path, "pt") as opened:
            metadata = (opened.metadata() or {}).get("scenetrace", "")
        description = _Description.model_validate_json(metadata)
        model = Lrta(description.sizes, description.vocabulary)
        model.load_state_dict(load_file(path))
    except OSError as error:
        raise ModelError(f"Cannot read the weights {path}: {error.strerror}.") from error
    except (SafetensorError, ValidationError, RuntimeError) as error:
        raise ModelError(
            f"{path} is damaged, or was not written by this or an earlier `scenetrace train lrta`."
        ) from error
    return Weights(model.to(device).eval(), description.calibration, f"lrta-{digest[:12]}")
