"""Loading a vision model from the Hugging Face hub or a folder."""

from typing import Any

import torch

from scenetrace.errors import ModelError
from scenetrace.models.device import has_fast_bf16


def load(kind: str, name: str, **options: Any) -> Any:
    """`kind` is a class of `transformers`, imported only now because that takes seconds."""
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return getattr(transformers, kind).from_pretrained(name, **options)
    except Exception as error:  # the hub's errors have no common root
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot load the model {name!r} from the Hugging Face cache, the hub or a folder: "
            f"{cause}"
        ) from error


def load_network(kind: str, name: str, device: torch.device) -> Any:
    """In bfloat16 where the hardware computes in it."""
    dtype = torch.bfloat16 if has_fast_bf16(device) else torch.float32
    return load(kind, name, dtype=dtype, use_safetensors=True).to(device).eval()
