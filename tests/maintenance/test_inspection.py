import pytest

from scenetrace import NotFoundError

NAMES = ["it's", 'a "b"', "a\\b", "a/b", "x-ray", "café", "猫", "null", "nan", "(.*", "=1+1", "'=2"]


def test_check_finds_each_kind_of_fault(db, kitchen, load):
    load(
        "a,IsA,b",
        "b,IsA,c",
        "c,IsA,a",
        "c,IsA,d",
        "emu,CapableOf,fly",
        "emu,NotCapableOf,fly,3",
        source="own",
    )
    load(
        "x,IsA,y",
        "y,IsA,x",
        "Mugs,IsA,x",
        "the mug,IsA,x",
        "mug,IsA,x",
        "c++,IsA,x",
        source="noisy",
        trust=False,
    )
    load("tennis ball,IsA,x", "tennis-ball,IsA,x", "café,IsA,x", "cafe,IsA,x", source="more")
    for verdict in ("wrong", "wrong", "right"):
        db.traces.feedback(db.ask(kitchen, "What is the knife used for?").id, verdict)
    db.traces.feedback(db.ask(kitchen, "What is the mug used for?").id, "right")

    found = {name: part["items"] for name, part in db.kg.check().items()}
    assert found["cycles"] == [
        {"cycle": ["a", "b", "c", "a"], "concepts": 3, "trusted": True},
        {"cycle": ["x", "y", "x"], "concepts": 2, "trusted": False},
    ]
    assert [(c["head"], c["against"], c["weight_against"]) for c in found["contradictions"]] == [
        ("emu", "NOT_CAPABLE_OF", 3)
    ]
    assert sorted(group["concepts"] for group in found["duplicates"]) == [
        ["cafe", "café"],
        ["mug", "mugs", "the mug"],
        ["tennis ball", "tennis-ball"],
    ]
    assert found["unknown_labels"][0] == {"label": "chair", "objects": 2}
    assert not {"mug", "knife", "dog"} & {row["label"] for row in found["unknown_labels"]}
    assert [(f["tail"], f["wrong"], f["right"]) for f in found["suspect_facts"]] == [
        ("writing", 2, 1)
    ]

    db.kg.retract("knife", "UsedFor", "writing")
    db.kg.merge("café", "cafe")
    counts = {name: part["count"] for name, part in db.kg.check(limit=1).items()}
    assert (counts["suspect_facts"], counts["duplicates"]) == (0, 2)


@pytest.mark.parametrize("name", ["facts.csv", "facts.tsv.gz", "facts.jsonl"])
def test_any_name_is_stored_searched_and_exported_unchanged(db, facts, execute, tmp_path, name):
    for each in NAMES:
        db.kg.add(each, "part2x", f"#{each}", 1e-7)
        assert db.kg.search(each.upper())[0]["name"] == db.kg.show(each)["name"] == each
    before = facts()
    assert db.kg.export(tmp_path / name) == len(NAMES)
    if name.endswith("csv"):
        lines = (tmp_path / name).read_text().splitlines()
        assert not [line for line in lines if line.startswith("=")]
        assert "ConceptNet" in lines[-1] and "CC BY-SA" in lines[-1]
    execute("MATCH (c:Concept) DETACH DELETE c")
    assert db.ingest_knowledge(tmp_path / name).warnings == []
    assert {k: v[0] for k, v in facts().items()} == {k: v[0] for k, v in before.items()}


def test_show_search_and_stats(db, load):
    load(
        "cup,IsA,dish",
        "cup,UsedFor,drinking,2",
        "teacup,IsA,cup",
        "cupboard,IsA,box",
        "cup,IsA,hat",
    )
    db.kg.retract("cup", "IsA", "hat")
    assert [(f["head"], f["tail"], f["status"]) for f in db.kg.show("Cup")["facts"]] == [
        ("cup", "hat", "retracted"),
        ("cup", "drinking", "live"),
        ("cup", "dish", "live"),
        ("teacup", "cup", "live"),
    ]
    assert len(db.kg.show("cup", relation="used for")["facts"]) == 1
    assert [row["name"] for row in db.kg.search("cup")] == ["cup", "cupboard", "teacup"]
    assert db.kg.search("\0" + "x" * 20_000) == []
    with pytest.raises(NotFoundError, match="There is 'teacup'"):
        db.kg.show("teac")
    stats = db.kg.stats()
    assert (stats["facts"], stats["retracted"], stats["edits"]) == (4, 1, 1)
    assert stats["relations"] == {"IS_A": 3, "USED_FOR": 1}
