"""Fixtures for all tests. The database is a real Neo4j in a home of its own, never the user's."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """The SCENETRACE_HOME of this test run, which subprocesses inherit."""
    path = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.upper().startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("SCENETRACE_HOME", str(path))
        yield path
        if any(path.iterdir()):
            from scenetrace.graphstore import LocalServer, Settings

            LocalServer(Settings(home=path)).stop()


@pytest.fixture(scope="session")
def shared_data():
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return path


@pytest.fixture
def store(home):
    """An empty store on the test run's private server."""
    from neo4j import GraphDatabase

    from scenetrace.graphstore import LocalServer, Settings, Store

    settings = Settings(home=home)
    status = LocalServer(settings).start()
    auth = (status.username, status.password_file.read_text())
    with GraphDatabase.driver(status.uri, auth=auth) as driver, driver.session() as session:
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
    with Store.open(settings) as opened:
        yield opened
