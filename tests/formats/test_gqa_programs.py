import pytest

from scenetrace.errors import InputError
from scenetrace.formats.gqa_programs import from_gqa


def gold(text):
    """Steps as "operation: argument", with "@" before dependencies other than the last step."""
    steps = []
    for index, step in enumerate(text.split(" > ")):
        step, _, inputs = step.partition(" @")
        operation, _, argument = step.partition(": ")
        default = [] if operation == "select" else [index - 1]
        dependencies = [int(each) for each in inputs.split()] or default
        steps.append({"operation": operation, "argument": argument, "dependencies": dependencies})
    return steps


@pytest.mark.parametrize(
    ("question", "semantic", "expected"),
    [
        (
            "Is the kettle blue or red?",
            "select: kettle (1) > choose color: red|blue",
            "select(kettle) choose(blue, red)",
        ),
        (
            "Is the kettle male or female?",
            "select: kettle (1) > choose gender: female|male",
            "select(kettle) choose(male, female)",
        ),
        (
            "Is the kettle to the left or to the right of the pan?",
            "select: pan (1) > choose rel: kettle,to the right of|to the left of,s (2)",
            "select(pan) choose_relation(kettle, to the left of, to the right of)",
        ),
        (
            "Are there any kettles or pans?",
            "select: pan (1) > exist: ? > select: kettle (-)  > exist: ? > or:  @1 3",
            "select(kettles) exist() select(pans) exist() or()",
        ),
        (
            "Is the kettle little and metallic?",
            "select: kettle (1) > verify material: metal > verify size: small  @0 > and:  @1 2",
            "select(kettle) verify(little) verify(metallic) and()",
        ),
        (
            "Which side is the tall kettle that is not red on?",
            "select: kettle (1) > filter color: not(red) > filter height: tall > query: hposition",
            "select(kettle) filter(tall) filter_not(red) query(side)",
        ),
        (
            "Who holds the kettle?",
            "select: kettle (1) > relate: chef,holding,s (2) > query: name",
            "select(kettle) relate_subject(person, holds) query(name)",
        ),
        (
            "What is the kettle on?",
            "select: kettle (1) > relate: _,on,o (2) > query: name",
            "select(kettle) relate_object(thing, on) query(name)",
        ),
        (
            "Is the kettle behind the red vehicle?",
            "select: kettle (1) > verify rel: truck,behind,o (2)",
            "select(kettle) verify_object(vehicle, behind)",
        ),
        (
            "Where is the kettle?",
            "select: kettle (1) > relate: place,on,o (2) > query: name",
            "select(kettle) locate()",
        ),
        (
            "What toy is the same color as the kettle?",
            "select: kettle (1) > relate: toy,same color,_ (2) > query: name",
            "select(kettle) query(color) relate_same(toy) query(name)",
        ),
        (
            "Who is older, the chef or the baby?",
            "select: baby (1) > select: chef (2) > choose older:  @0 1",
            "select(chef) select(baby) compare(older)",
        ),
        (
            "Are the toys of one type?",
            "select: toy (1,2) > same: type",
            "select(toys) all_same(name)",
        ),
        (
            "What is the chef doing?",
            "select: chef (1) > query: sportActivity",
            "select(chef) query(activity)",
        ),
        ("How is the weather now?", "select: scene > query: weather", "scene() query(weather)"),
    ],
)
def test_the_program_follows_from_the_wording(question, semantic, expected):
    program, objects = from_gqa(gold(semantic), question)
    assert " ".join(map(str, program)) == expected
    assert len(objects) == len(program)


def test_object_ids_move_with_their_steps():
    semantic = gold("select: pan (1,2) > exist: ? > select: kettle (-) > exist: ? > or:  @1 3")
    assert from_gqa(semantic, "Is there a kettle or a pan?")[1] == ((), (), ("1", "2"), (), ())


@pytest.mark.parametrize(
    "semantic",
    [
        [],
        [{"operation": "select"}],
        ["select"],
        gold("select: pan (1) > levitate: up"),
        gold("select: pan (1) > exist: ? @1"),
        gold("select: pan (1) > and: "),
        gold("select: pan (1) > choose color: red"),
        gold("select: she (1) > verify rel: woman,behind,s (1)"),
    ],
)
def test_what_cannot_be_expressed_is_refused(semantic):
    with pytest.raises(InputError, match="The program of 'Is she behind the pan"):
        from_gqa(semantic, "Is she behind the pan?")
