"""Runs a program symbolically on a subgraph. docs/programs.md gives the rules."""

from scenetrace.models.exact.executor import Executor, execute
from scenetrace.models.exact.needs import asks_knowledge, needs
from scenetrace.models.exact.state import DOUBTS

__all__ = ["DOUBTS", "Executor", "asks_knowledge", "execute", "needs"]
