import pytest

from scenetrace.records.subgraph import Needs
from scenetrace.records.trace import Trace


@pytest.fixture
def answer(store):
    """Makes an unwritten trace from the present state of a scene."""

    def make(scene_id, *steps, question="q", **fields):
        (graph,) = store.subgraphs([(scene_id, Needs())])
        common = (question, "yes", "Yes.", 0.5, "auto", "v1", steps, "exact")
        return Trace(scene_id, graph.version, *common, revisions=graph.revisions, **fields)

    return make
