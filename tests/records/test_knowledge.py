from scenetrace.records.fact import Fact
from scenetrace.records.knowledge import CATEGORY_DEPTH, Knowledge
from scenetrace.records.scene import Scene, SceneObject
from scenetrace.records.subgraph import Needs

SOFA = Fact("sofa", "SYNONYM", "couch", trusted=True)
SEAT = Fact("sofa", "IS_A", "seat", trusted=True)
SITTING = Fact("seat", "USED_FOR", "sitting")


def test_categories_follow_synonyms_both_ways_and_trusted_facts_only():
    knowledge = Knowledge([SOFA, SEAT, Fact("couch", "IS_A", "person")])
    assert knowledge.categories("couches") == {
        "couches": (),
        "couch": (),
        "sofa": (SOFA,),
        "seat": (SOFA, SEAT),
    }


def test_depth_is_limited_and_cycles_end():
    ring = [Fact(f"n{i}", "IS_A", f"n{(i + 1) % 9}", trusted=True) for i in range(9)]
    assert list(Knowledge(ring).categories("n0")) == [f"n{i}" for i in range(CATEGORY_DEPTH + 1)]


def test_only_an_unknown_compound_is_a_kind_of_its_last_word():
    knowledge = Knowledge([Fact("hot dog", "IS_A", "food", trusted=True)])
    assert "dog" in knowledge.categories("sled dogs")
    assert "dog" not in knowledge.categories("hot dog")


def test_a_subgraph_has_other_relations_only_on_request():
    knowledge, scene = Knowledge([SOFA, SEAT, SITTING]), Scene("s", (SceneObject("1", "couch"),))
    assert knowledge.subgraph(scene, Needs()).facts == (SEAT, SOFA)
    wanted = Needs(relations=frozenset({"USED_FOR"}))
    assert knowledge.subgraph(scene, wanted).facts == (SITTING, SEAT, SOFA)


def test_a_fact_from_two_sources_is_merged_as_in_the_store():
    knowledge = Knowledge([SEAT, Fact("sofa", "IS_A", "seat", 3.0)])
    assert knowledge.facts("sofa", "IS_A") == [Fact("sofa", "IS_A", "seat", 3.0, trusted=True)]
