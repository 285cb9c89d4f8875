from random import Random

import pytest

from scenetrace.training.generator.english import Phrase, base, inflect, misspell, present
from scenetrace.training.generator.families import FAMILIES
from scenetrace.training.generator.grammar import Choice, Grammar, Macro, Slot, parse, wording


def expansions(templates, slots=None, **macros):
    grammar = Grammar({"rule": templates, **macros})
    return {grammar.say("rule", slots or {}, Random(seed)) for seed in range(200)}


def test_alternatives_optional_parts_and_macros():
    found = expansions(["(is|was) it [very] <size>"], size=["big|small"])
    assert len(found) == 8
    assert {"is it big", "was it very small"} <= found


def test_an_alternative_without_its_slot_is_passed_over():
    assert expansions(["{?who}who|{?what}what", "{gone}"], {"what": True, "who": False}) == {"what"}
    assert expansions(["{gone}"]) == {None}


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        (Phrase("cup"), "is there a cup"),
        (Phrase("apple"), "is there an apple"),
        (Phrase("uniform"), "is there a uniform"),
        (Phrase("cup", before="orange"), "is there an orange cup"),
        (Phrase("grass"), "is there grass"),
        (Phrase("jeans"), "are there jeans"),
        (Phrase("pieces of furniture"), "are there pieces of furniture"),
    ],
)
def test_articles_and_agreement(phrase, expected):
    assert expansions(["{n.is} there {n.a}"], {"n": phrase}) == {expected}


def test_template_marks_in_a_name_stay_text():
    assert expansions(["the {n}"], {"n": "(a|b) <c> {d}"}) == {"the (a|b) <c> {d}"}


def test_verb_forms():
    assert [base(p) for p in ("sitting on", "lying in", "riding", "on")] == [
        "sit on", "lie in", "ride", None,
    ]  # fmt: skip
    assert [present(p) for p in ("carrying", "watching")] == ["carries", "watches"]


def test_a_typo_changes_the_template_and_never_a_slot():
    grammar = Grammar({"rule": ["where is {x}"]})
    texts = {grammar.say("rule", {"x": "the pallet"}, Random(n), typo=True) for n in range(50)}
    assert all(text.endswith(" is the pallet") and "where " not in text for text in texts)
    assert misspell("is it", Random(0)) == "is it"


@pytest.mark.parametrize("template", ["(a|b", "a]", "(a]"])
def test_unbalanced_brackets_are_refused(template):
    with pytest.raises(ValueError, match="Unbalanced"):
        parse([template])


def parts(choice):
    for option in choice.options:
        for part in option:
            yield from parts(part) if isinstance(part, Choice) else (part,)


def test_the_packaged_wording_names_only_families_macros_and_forms_that_exist():
    grammar, weights = wording()
    assert {family for family, _ in weights} == set(FAMILIES)
    for rule in grammar.rules.values():
        for part in parts(rule):
            if isinstance(part, Macro):
                assert part.name in grammar.rules
            elif isinstance(part, Slot):
                try:
                    inflect(Phrase("cup"), part.form)
                except KeyError:
                    inflect("cup", part.form)
