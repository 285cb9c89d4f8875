import subprocess
import sys

import pytest

import scenetrace
from scenetrace.formats.facts import read_facts
from scenetrace.graphstore import LocalServer
from scenetrace.starter import FILES

COUNT = "MATCH (:Concept)-[r]->(:Concept) RETURN count(r) AS n"
STARTER = {fact.id: fact for path in FILES for fact in read_facts(path)}


def facts(store):
    return store.cypher(COUNT)[0]["n"]


def test_two_processes_give_a_new_store_its_starter_knowledge(store):
    code = f"import scenetrace; print(scenetrace.open().cypher({COUNT!r})[0]['n'])"
    runs = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in "ab"]
    assert [int(run.communicate()[0]) for run in runs] == [len(STARTER)] * 2
    assert store.sources() == {"starter": True}


def test_an_interrupted_starter_load_is_completed(store):
    store.set_source("starter", True)
    store.write_facts(list(STARTER.values())[:5], "starter")
    scenetrace.open().close()
    assert facts(store) == len(STARTER)


def test_starter_knowledge_stays_out_until_it_is_asked_for(store, monkeypatch):
    monkeypatch.setenv("SCENETRACE_STARTER", "false")
    scenetrace.open().close()
    monkeypatch.delenv("SCENETRACE_STARTER")
    scenetrace.open().close()
    assert facts(store) == 0
    scenetrace.open(starter=True).close()
    assert facts(store) == len(STARTER)


def test_a_server_named_by_its_address_gets_no_starter_knowledge(store):
    status = LocalServer().status()
    with scenetrace.open(status.uri, status.username, status.password_file.read_text()) as db:
        assert db.cypher(COUNT) == [{"n": 0}]


def test_a_mistyped_starter_setting(monkeypatch):
    monkeypatch.setenv("SCENETRACE_STARTER", "flase")
    with pytest.raises(scenetrace.InputError, match="SCENETRACE_STARTER must be true or false"):
        scenetrace.open()


def test_a_retraction_outlasts_a_reload(store, tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("pallet jack,UsedFor,lifting\npallet,IsA,platform\n")
    with scenetrace.open(starter=False) as db:
        assert db.ingest_knowledge(str(path), relations="UsedFor").new == 1
        assert db.kg.retract("Pallet_Jack", "used for", "/c/en/lifting")
        db.ingest_knowledge(path, relations="UsedFor")
        assert facts(store) == 0
        assert db.kg.restore("pallet jack", "/r/UsedFor", "lifting")
        assert facts(store) == 1
        with pytest.raises(scenetrace.InputError, match="'HasStep' is reserved"):
            db.kg.retract("a", "HasStep", "b")
