"""Ranks the facts that a question can reach, and keeps the best as its commonsense graph."""

from scenetrace.models.retrieval.features import FEATURES
from scenetrace.models.retrieval.ranker import FactRanker, Ranked
from scenetrace.models.retrieval.settings import Retrieval

__all__ = ["FEATURES", "FactRanker", "Ranked", "Retrieval"]
