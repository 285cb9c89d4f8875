"""Ask a question about a scene and get the answer with the steps that led to it.

with scenetrace.open() as db:
    db.ingest_scenes("scenes.json")
    print(db.ask("kitchen", "What color is the mug?").answer)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scenetrace.errors import (
    ConflictError,
    DatabaseError,
    InputError,
    ModelError,
    NotFoundError,
    QueryError,
    ScenetraceError,
    UnknownSceneError,
)

if TYPE_CHECKING:
    from scenetrace.answering.failure import Failure
    from scenetrace.client import Client
    from scenetrace.opening import open, restore
    from scenetrace.records.edit import Edit
    from scenetrace.records.question import Question
    from scenetrace.records.scene import Correction
    from scenetrace.records.trace import Trace

    __version__: str

__all__ = [
    "Client",
    "ConflictError",
    "Correction",
    "DatabaseError",
    "Edit",
    "Failure",
    "InputError",
    "ModelError",
    "NotFoundError",
    "QueryError",
    "Question",
    "ScenetraceError",
    "Trace",
    "UnknownSceneError",
    "__version__",
    "open",
    "restore",
]

# Imported on first use, so that `--help` and training from files need no database driver.
_LAZY = {
    "Client": "scenetrace.client",
    "open": "scenetrace.opening",
    "restore": "scenetrace.opening",
    "Correction": "scenetrace.records.scene",
    "Edit": "scenetrace.records.edit",
    "Failure": "scenetrace.answering.failure",
    "Question": "scenetrace.records.question",
    "Trace": "scenetrace.records.trace",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("scenetrace")
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'scenetrace' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
