"""What a run needs to go on after an interruption, in one safetensors file."""

from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from scenetrace.errors import ModelError

FILE_NAME = "checkpoint.safetensors"


class Progress(BaseModel):
    format: Literal[1] = 1
    config: dict[str, Any]
    vocabulary: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    best_step: int = 0
    best: dict[str, float] = {}


def save_checkpoint(
    path: Path, progress: Progress, model: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"scenetrace": progress.model_dump_json()})
    partial.replace(path)


def read_progress(path: Path) -> Progress:
    try:
        with safe_open(path, "pt") as opened:
            return Progress.model_validate_json((opened.metadata() or {}).get("scenetrace", ""))
    except (OSError, SafetensorError, ValidationError) as error:
        raise ModelError(f"Cannot resume: {path} is missing or is not a checkpoint.") from error


def restore(path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    parts: dict[str, dict[str, torch.Tensor]] = {}
    for key, tensor in load_file(path).items():
        owner, _, name = key.partition("/")
        parts.setdefault(owner, {})[name] = tensor
    model.load_state_dict(parts.pop("model"))
    state = {int(index): tensors for index, tensors in parts.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
