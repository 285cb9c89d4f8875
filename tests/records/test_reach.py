from dataclasses import replace

from scenetrace.records.fact import Fact
from scenetrace.records.reach import WIDE, FactIndex, concept_key
from scenetrace.records.scene import Scene, SceneObject, Term


def scene_of(*names):
    return Scene("s", tuple(SceneObject(str(i), name) for i, name in enumerate(names)))


def test_wordings_of_one_phrase_share_their_stems():
    assert concept_key("turning the screws") == "turn screw #turning the screws"
    assert concept_key("category:food and drink").startswith("food drink #")


def test_labels_terms_parents_and_the_question_each_reach_facts():
    reached = [
        Fact("helmet", "IS_A", "hat"),
        Fact("visor", "PART_OF", "helmet"),
        Fact("hat", "USED_FOR", "shade"),
        Fact("mug", "MADE_OF", "clay"),
        Fact("fence", "MADE_OF", "wood"),
        Fact("awl", "USED_FOR", "punch holes in leather"),
    ]
    beyond = [Fact("visor", "MADE_OF", "plastic"), Fact("helmet", "SYNONYM", "helm", 1, "en", "de")]
    scene = replace(scene_of("helmets", "cup or mug"), terms=(Term("fences", "object"),))
    found = FactIndex(reached + beyond).candidates(scene, "What is for punching a hole?")
    assert set(found.facts) == set(reached)
    assert len(found.facts) == len(reached)
    assert found.revisions == {}


def test_trust_is_hidden_and_a_repeated_fact_keeps_its_highest_weight():
    facts = [Fact("dog", "IS_A", "pet", 0.5, trusted=True), Fact("dog", "IS_A", "pet", 2.0)]
    assert FactIndex(facts).candidates(Scene(""), "dogs").facts == (facts[1],)


def test_a_hub_gives_its_heaviest_facts_and_those_that_the_question_names():
    count = WIDE.outgoing + 1
    deeds = [Fact("person", "CAPABLE_OF", f"d{i}", 1 + i) for i in range(count)]
    jobs = [Fact(f"j{i}", "IS_A", "person") for i in range(WIDE.incoming + 1)]
    small = Fact("person", "HAS_A", "nose")
    index = FactIndex([*deeds, *jobs, small])
    found = index.candidates(scene_of("person"), "Who can d0 and is a j5?")
    assert set(found.facts) == {*deeds[-WIDE.top :], small, deeds[0], jobs[5]}
