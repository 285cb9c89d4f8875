"""Questions about one object's attributes and position."""

from dataclasses import replace

from scenetrace.records.program import Operation as Op
from scenetrace.records.scene import SceneObject
from scenetrace.training.generator.english import LISTS, WORDS, Phrase, precedes
from scenetrace.training.generator.families.draft import Draft, draft, family
from scenetrace.training.generator.references import POSITION, adjective, noun, pinned, refer, step
from scenetrace.training.generator.view import NoQuestion, View

DOING = ("activity", "pose")
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


def _attribute(view: View, kinds: tuple[str, ...]) -> tuple[SceneObject, str]:
    if not kinds:
        return view.pick_attribute()
    item, value = view.pick(view.of_kind(view.pick(kinds, view.of_kind)))
    if kinds == DOING and not value.partition(" ")[0].endswith("ing"):
        raise NoQuestion
    return item, value


def _subject(view: View, item: SceneObject, value: str) -> Phrase:
    """A reference that does not give `value` away."""
    kind = view.words.kind(value)
    return refer(view, item, hide=(value, *(DOING if kind in DOING else (kind or value,))))


@family("color", kinds=("color",))
@family("material", kinds=("material",))
@family("activity", kinds=DOING)
@family("company", kinds=("company",))
@family("how", kinds=tuple(WORDS["degrees"]))
def query(view: View, kinds: tuple[str, ...]) -> Draft:
    item, value = _attribute(view, kinds)
    kind = "activity" if kinds == DOING else view.words.kind(value)
    x = _subject(view, item, value)
    degree = view.rng.choice(WORDS["degrees"].get(kind, [""]))
    return draft(x, step(Op.QUERY, kind=kind), x=x, k=kind, degree=degree)


@family("directOf")
@family("directWhich")
def query_any(view: View) -> Draft:
    kind = view.pick(view.kinds, lambda kind: kind not in LISTS["unnamed_kinds"])
    return query(view, (kind,))


@family("state")
def state(view: View) -> Draft:
    item, value = view.pick(view.of_kind("state"), lambda pair: pair[0].name in LISTS["waters"])
    x = _subject(view, item, value)
    if view.chance(0.6):
        return draft(x, step(Op.QUERY, kind="state"), x=x, open=True)
    a, b = view.shuffled(value, view.rival_value(item, value))
    return draft(x, step(Op.CHOOSE, value=a, other=b), x=x, a=a, b=b)


@family("dir")
def direction(view: View) -> Draft:
    item, value = view.pick(
        view.described, lambda pair: pair[1].startswith(("looking ", "facing "))
    )
    x = refer(view, item, hide=(value, *DOING))
    return draft(x, step(Op.QUERY, kind="direction"), x=x, verb=value.partition(" ")[0])


@family("chooseAttr", kinds=())
@family("materialChoose", kinds=("material",))
@family("activityChoose", kinds=DOING)
def choose(view: View, kinds: tuple[str, ...]) -> Draft:
    item, value = _attribute(view, kinds)
    kind = view.words.kind(value)
    if not kind and value not in view.words.antonyms:
        raise NoQuestion
    x = _subject(view, item, value)
    a, b = view.shuffled(view.reworded(value), view.reworded(view.rival_value(item, value)))
    named = None if kind in LISTS["unnamed_kinds"] else kind
    degree = view.rng.choice(WORDS["degrees"].get(kind, [""]))
    return draft(x, step(Op.CHOOSE, value=a, other=b), x=x, a=a, b=b, k=named, degree=degree)


def _claim(view: View, item: SceneObject, value: str, holds: bool) -> str:
    return view.reworded(value if holds else view.rival_value(item, value))


def _measure(view: View, value: str) -> str | None:
    """The type in "has red color", for the types that GQA words so."""
    kind = view.words.kind(value)
    return kind if kind in LISTS["measures"] else None


@family("verifyAttr", kinds=())
@family("verifyAttrK", kinds=())
@family("materialVerify", kinds=("material",))
def verify(view: View, kinds: tuple[str, ...]) -> Draft:
    item, value = _attribute(view, kinds)
    x, v = _subject(view, item, value), _claim(view, item, value, view.yes)
    if not kinds and view.words.kind(value) == "material":
        v = adjective(view, v)
    return draft(x, step(Op.VERIFY, value=v), x=x, v=v, k=_measure(view, value))


@family("verifyAttrThis")
def verify_this(view: View) -> Draft:
    item, value = view.pick_attribute()
    n, v = pinned(noun(view, item.name), item), _claim(view, item, value, view.yes)
    if not precedes(v):
        raise NoQuestion
    v = adjective(view, v)
    return draft(n, step(Op.VERIFY, value=v), n=replace(n, before=v))


def _truths(view: View) -> tuple[bool, bool]:
    """Which of two claims hold, so that both together give the answer sought."""
    return (True, True) if view.yes else view.shuffled(False, view.chance(0.8))


@family("verifyAttrs")
def verify_two(view: View) -> Draft:
    item = view.pick(view.objects, lambda item: len(item.attributes) > 1)
    one, other = view.rng.sample(item.attributes, 2)
    kinds = view.words.kind(one), view.words.kind(other)
    if kinds[0] == kinds[1] or not (view.is_adjective(one) and view.is_adjective(other)):
        raise NoQuestion
    x = refer(view, item, hide=(one, other, *kinds))
    first, second = _truths(view)
    a, b = _claim(view, item, one, first), _claim(view, item, other, second)
    steps = step(Op.VERIFY, value=a), step(Op.VERIFY, value=b), step(Op.AND)
    return draft(x, *steps, x=x, a=a, b=b, ka=_measure(view, one), kb=_measure(view, other))


@family("verifyAttrAnd", kinds=())
@family("verifyMaterialAnd", kinds=("material",))
def verify_both(view: View, kinds: tuple[str, ...]) -> Draft:
    one, value = _attribute(view, kinds)
    kind = view.words.kind(value)
    other, _ = view.pick(
        view.of_kind(kind), lambda pair: pair[0] is not one and (pair[1] == value) == view.yes
    )
    a, b = view.shuffled(
        refer(view, one, (value, kind), (other,), 1), refer(view, other, (value, kind), (one,), 1)
    )
    test = step(Op.VERIFY, value=value)
    return draft(a, test, b, test, step(Op.AND), a=a, b=b, v=value, k=_measure(view, value))


@family("typeChoose", choice=True)
@family("typeVerify", choice=False)
def sort_of(view: View, choice: bool) -> Draft:
    """ "Is this a soccer or tennis player?": attributes that are nouns."""
    item, value = view.pick(view.described, lambda pair: not view.is_adjective(pair[1]))
    n = pinned(noun(view, item.name), item)
    if not choice:
        v = _claim(view, item, value, view.yes)
        return draft(n, step(Op.VERIFY, value=v), n=replace(n, before=v))
    rival = view.rival_value(item, value)
    if view.is_adjective(rival):
        raise NoQuestion
    a, b = view.shuffled(value, rival)
    return draft(n, step(Op.CHOOSE, value=a, other=b), n=replace(n, before=f"{a} or {b}"))


def _placed(view: View, sideways: float) -> tuple[Phrase, str, bool]:
    """An object that is clearly off centre, its side or half, and whether that is a side."""
    scene, side = view.scene, view.chance(sideways)
    item = view.pick(view.objects, scene.positions)
    assert item.box and scene.width and scene.height
    x, y = item.box.centre
    if abs((x / scene.width if side else y / scene.height) - 0.5) < 0.08:
        raise NoQuestion
    return refer(view, item, hide=(POSITION,)), scene.positions(item)[not side], side


@family("positionQuery")
def position(view: View) -> Draft:
    x, _, side = _placed(view, 0.88)
    return draft(x, step(Op.QUERY, kind="side" if side else "half"), x=x, side=side, half=not side)


@family("positionChoose")
def position_choice(view: View) -> Draft:
    x, place, side = _placed(view, 0.6)
    a, b = view.shuffled(place, _OPPOSITE[place])
    return draft(x, step(Op.CHOOSE, value=a, other=b), x=x, a=a, b=b, side=side, half=not side)


@family("positionVerify")
def position_claim(view: View) -> Draft:
    if view.everyday and view.chance(0.12):
        x = refer(view, view.pick(view.objects, view.scene.positions), hide=(POSITION,))
        return draft(x, step(Op.VERIFY, value="middle"), x=x, v="middle", middle=True)
    x, place, side = _placed(view, 0.6)
    v = place if view.yes else _OPPOSITE[place]
    return draft(x, step(Op.VERIFY, value=v), x=x, v=v, side=side, half=not side)
