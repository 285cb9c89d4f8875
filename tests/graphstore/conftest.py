import pytest
from neo4j import GraphDatabase

from scenetrace.graphstore import LocalServer, Settings
from scenetrace.records.subgraph import Needs
from scenetrace.records.trace import Trace


@pytest.fixture
def external(store):
    """Settings that reach the test server as one would reach any other."""
    status = LocalServer().status()
    return Settings(uri=status.uri, password=status.password_file.read_text())


@pytest.fixture
def execute(external):
    """Runs any Cypher, as another client of the same database."""
    with GraphDatabase.driver(external.uri, auth=(external.username, external.password)) as driver:
        yield lambda query: driver.execute_query(query).records


@pytest.fixture
def answer(store):
    """Makes an unwritten trace from the present state of a scene."""

    def make(scene_id, *steps, question="q", **fields):
        (graph,) = store.subgraphs([(scene_id, Needs())])
        common = (question, "yes", "Yes.", 0.5, "auto", "v1", steps, "exact")
        return Trace(scene_id, graph.version, *common, revisions=graph.revisions, **fields)

    return make
