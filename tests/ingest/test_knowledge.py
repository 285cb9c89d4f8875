import gzip

import pytest

from scenetrace.errors import InputError
from scenetrace.ingest import knowledge
from scenetrace.ingest.knowledge import ingest_knowledge

FACTS = "MATCH (a:Concept)-[r]->(b:Concept) RETURN a.name AS head, type(r) AS r, b.name AS tail"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(knowledge, "OWN_TABLE_LIMIT", 10)
    monkeypatch.setattr(knowledge, "FACTS", 64)


def table(path, count):
    path.write_text("".join(f"thing {i}\tIsA\tkind\t{i}\n" for i in range(count)))
    return path


def test_awkward_terms_are_stored_unchanged_and_once(store, tmp_path):
    terms = ["o'clock", '12" pipe', "a\\b", "and/or", "t-shirt", "crème", "寿司", "null", "nan"]
    path = tmp_path / "own.tsv"
    path.write_text("".join(f"{term}\tused for\ttest\n" for term in [*terms, "test"]), "utf-8")
    first, second = ingest_knowledge(store, path), ingest_knowledge(store, path)
    assert (first.facts, first.new, second.new, first.skipped) == (9, 9, 0, {"self-loop": 1})
    rows = store.cypher(FACTS)
    assert sorted(row["head"] for row in rows) == sorted(terms)
    assert {(row["r"], row["tail"]) for row in rows} == {("USED_FOR", "test")}


def test_trust(store, tmp_path):
    small, big = table(tmp_path / "small.tsv", 10), table(tmp_path / "big.tsv", 11)
    dump = tmp_path / "dump.csv"
    dump.write_text('/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t{"weight": 1}\n')
    summaries = [
        ingest_knowledge(store, small),
        ingest_knowledge(store, big),
        ingest_knowledge(store, dump),
        ingest_knowledge(store, big, source="filtered", min_weight=9),
        ingest_knowledge(store, big, source="vouched", trust=True),
        ingest_knowledge(store, small, source="doubted", trust=False),
        ingest_knowledge(store, small, source="big.tsv"),
    ]
    assert store.sources() == {summary.source: summary.trusted for summary in summaries}
    assert [s.source for s in summaries if s.trusted] == ["small.tsv", "vouched"]


def test_a_small_table_with_a_bad_row_loads_nothing(store, tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("a,IsA,b\nc,a`]->(x) DELETE x //,d\n")
    with pytest.raises(InputError, match=r"own\.csv, line 2: .*Nothing was loaded"):
        ingest_knowledge(store, path)
    assert (store.cypher(FACTS), store.sources()) == ([], {})


def test_a_truncated_load_is_untrusted_until_a_rerun_completes_it(store, tmp_path):
    packed = gzip.compress(table(tmp_path / "big.tsv", 400).read_bytes())
    path = tmp_path / "big.tsv.gz"
    path.write_bytes(packed[: len(packed) // 2])
    store.set_source(path.name, True)
    with pytest.raises(InputError, match=r"big\.tsv\.gz is truncated") as error:
        ingest_knowledge(store, path, trust=True)
    loaded = len(store.cypher(FACTS))
    assert 0 < loaded < 400
    assert f"{loaded} facts loaded before that, and their source is not trusted" in str(error.value)
    assert store.sources() == {path.name: False}

    path.write_bytes(packed)
    assert ingest_knowledge(store, path, trust=True).new == 400 - loaded
    assert (len(store.cypher(FACTS)), store.sources()) == (400, {path.name: True})
