"""Giving several commands the same options. Typer reads them from a function's signature."""

import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., Any]


def joined(run: Command, command: Command, skipped: int, shared: Command) -> Command:
    """`run`, named like `command`, with its parameters but the first `skipped` and `shared`'s."""
    own = list(inspect.signature(command).parameters.values())[skipped:]
    parameters = [*own, *inspect.signature(shared).parameters.values()]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
