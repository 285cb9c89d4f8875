"""The steps that answer with a word: query, locate, recall and the choices."""

from scenetrace.models.exact import facts
from scenetrace.models.exact.attributes import NAME_KINDS, is_synonym
from scenetrace.models.exact.english import a, be, numbered, says
from scenetrace.models.exact.names import ANYTHING, MAIN, PRONOUNS
from scenetrace.models.exact.relations import OPPOSITE, WORDING
from scenetrace.models.exact.spelling import core, key
from scenetrace.models.exact.state import (
    GEOMETRY,
    Branch,
    Found,
    Match,
    Placement,
    Verdict,
    answer,
    best,
    unknown,
)
from scenetrace.models.exact.wording import Wording, plain_noun
from scenetrace.records.program import Instruction
from scenetrace.records.program import Operation as Op
from scenetrace.records.scene import Relation
from scenetrace.records.words import is_plural, singular

_PIECES = {"furniture": ("piece of furniture", "pieces of furniture"),
           "clothing": ("clothing item", "clothing items")}  # fmt: skip
_INDEFINITE_AFTER = ("wear", "us", "driv", "rid", "eat", "carr")


def _by_cost(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda each: round(each.cost, 3))


def _differ(found: list[Found]) -> bool:
    """Whether readings that fit equally well give different answers."""
    return len({key(each.concept or each.item.name) for each in best(found)}) > 1


def query(words: Wording, step: Instruction, branch: Branch) -> Verdict:
    if step.kind in NAME_KINDS:
        return _name(words, branch)
    kind, world = step.kind, words.world
    values = [f.value(v) for f in branch.found for v in world.attributes.values(f.item, kind)]
    if not values:
        if kind in ("place", "location", "room"):
            return locate(words, step, branch)
        noun = words.subject(branch, branch.found[0])
        kind = "position" if kind in ("side", "half") else kind
        return unknown(f"the scene does not give the {kind} of the {noun}")
    values = _by_cost(values)
    branch.values, branch.kind = best(values), kind
    first = values[0]
    noun, value = words.subject(branch, first), first.concept
    if kind == "company":
        clause = f"the {noun} {be(noun)} from {value}"
    elif kind == "direction":
        clause = f"the {noun} {be(noun)} {'facing' if words.asks('facing') else 'looking'} {value}"
    elif kind != "material" and words.asks(r"^(?:what|which) \w+ do(?:es)? .*\b(?:have|has)\W*$"):
        clause = f"the {noun} {says(noun, 'have')} {value} {kind}"
    else:
        clause = f"the {noun} {be(noun)} {words.quality(value, made=kind == 'material')}"
    return answer(value, clause, first, _differ(values))


def _name(words: Wording, branch: Branch) -> Verdict:
    asked = core(branch.head.name)
    named = []
    for each in branch.found:
        # "What animal is it?" is not answered by "animal".
        path = words.world.attributes.is_a(each.item.name, asked)
        echo = key(each.item.name) == key(asked) or bool(path and is_synonym(path))
        named.append(each.then(Match(0.9 if echo else 0.0)))
    named = _by_cost(named)
    first = named[0]
    branch.values, branch.kind = [first.value(Match(label=first.item.name))], "name"
    return answer(first.item.name, _naming(words, branch, first), first, _differ(named))


def _category(words: Wording, asked: str, name: str) -> str:
    if asked in _PIECES:
        bare = words.asks(
            rf"(?:kind|type) of {asked} (?:is|are) (?!it\b)(?:not )?[\w-]+(?: \w+)?\W*$"
        )
        return asked if bare and not is_plural(name) else _PIECES[asked][is_plural(name)]
    return (
        "food" if asked.endswith("food") else "meat" if asked == "meat" else numbered(asked, name)
    )


def _naming(words: Wording, branch: Branch, found: Found, chosen: str = "") -> str:
    """The sentence for an answer that is an object's name."""
    name, head = chosen or found.item.name, branch.head
    asked = core(head.name)
    general = asked in ANYTHING or asked in PRONOUNS or singular(asked) == "person"
    defining = words.asks(r"\b(?:called|name)\b|^what(?: is| are|'s) the\b.* that\b")
    if branch.anchor:
        through = next(step for step in found.path() if step in branch.anchor.found)
        other = words.subject(branch.anchor, through)
        if head.operation is Op.RELATE_SAME and (general or not defining):
            made = "made of " * (branch.anchor.kind == "material")
            return f"the {name} {be(name)} {made}the same {branch.anchor.kind} as the {other}"
        indefinite = head.value.startswith(_INDEFINITE_AFTER)
        if head.operation is Op.RELATE_OBJECT and (general or chosen or not defining):
            return words.relation(
                other, head.value, a(name) if indefinite or chosen else f"the {name}"
            )
        if head.operation is Op.RELATE_SUBJECT and (general or chosen):
            target = words.like_question(branch.anchor.head.name, other)
            return words.relation(
                name, head.value, a(other) if head.value.startswith("wear") else target
            )
    elif branch.filters and (general or chosen or branch.filters[-1].operation is Op.FILTER_FACT):
        last = branch.filters[-1]
        if last.operation is Op.FILTER_FACT:
            return f"the {name} {words.fact(name, last.kind, last.value)}"
        degree = {Op.FILTER_NOT: "not ", Op.FILTER_MOST: "the "}.get(last.operation, "")
        return f"the {name} {be(name)} {degree}{words.quality(last.value)}"
    elif (
        general
        or chosen
        or (
            not branch.filters
            and words.asks(r"\b(?:this|that|these)\b(?! (?:photo|picture|image|scene))")
        )
    ):
        return f"{words.pointing(name)} {a(name)}"
    category = _category(words, asked, name)
    verb = "are" if category.startswith("pieces") else be(category)
    return f"the {category} {verb} {a(name)}"


def locate(words: Wording, step: Instruction, branch: Branch) -> Verdict:
    world = words.world
    worn, places = world.names.strict("clothing"), world.names.strict("place")
    hosts = {id: Match(0.0 if id in places else 0.3) for id in world.items if id not in worn}
    referents = best(branch.found)
    found = []
    for preposition in ("on", "in", "at"):
        found += world.relations.recorded(referents, preposition, False, hosts)
    if found := world.ranked(found):
        first, edge = found[0], found[0].edges[0]
        predicate = edge.predicate if isinstance(edge, Relation) else "on"
        noun = words.subject(branch, first.parent or first)
        clause = words.relation(noun, predicate, f"the {first.item.name}")
        return answer(first.item.name, clause, first, _differ(found))
    return query(words, Instruction(Op.QUERY, kind="side"), branch)


def recall(words: Wording, step: Instruction, branch: Branch) -> Verdict:
    world = words.world
    referents = best(branch.found)
    found = [f.value(fact) for f in referents if (fact := facts.recall(world, f.item, step.kind))]
    if not found:
        noun = words.subject(branch, referents[0])
        return unknown(f'no "{step.kind}" fact is known about the {noun}')
    first = found[0]
    noun, last = words.subject(branch, first), first.edges[-1]
    relation = getattr(last, "relation", "IS_A")
    kind = step.kind if relation == "IS_A" else relation.lower().replace("_", " ")
    clause = f"the {noun} {words.fact(noun, kind, first.concept)}"
    return answer(first.concept, clause, first, len({each.concept for each in found}) > 1)


def choose(words: Wording, step: Instruction, branch: Branch) -> Verdict:
    world = words.world
    options: dict[Found, str] = {}
    for option in filter(None, (step.value, step.other)):
        # "Top" is a position before it is a garment, and "male" an attribute before a category.
        quality = world.attributes.position(option) or "gender" in world.attributes.kinds(option)
        names = {} if quality else world.names.strict(option)
        for each in branch.found:
            if name := names.get(each.item.id):
                # The option's name singles the object out better than the category did.
                cost = name.cost - (each.cost if branch.head.name in MAIN else 0) * 0.9
                options[each.then(name._replace(cost=cost))] = option
            elif fit := world.attributes.has(each.item, option):
                late = 1.0 if branch.head.name in MAIN else 0.0
                options[each.value(fit._replace(cost=fit.cost + late))] = option
    if not options:
        for option in filter(None, (step.value, step.other)):
            names = world.names.loose(option)
            options |= {
                f.then(names[f.item.id]): option for f in branch.found if f.item.id in names
            }
        if len(set(options.values())) > 1:
            options = {}
    if not options:
        noun = words.subject(branch, branch.found[0])
        return unknown(
            f"the scene does not say whether the {noun} {be(noun)} {step.value} or {step.other}"
        )
    ranked = _by_cost(list(options))
    first, option = ranked[0], options[ranked[0]]
    noun = words.subject(branch, first)
    if not first.concept:
        clause = _naming(words, branch, first, option)
    elif words.asks(r"^is (?:this|that|it|he|she) an? "):
        clause = f"this is {a(f'{option} {noun}')}"
    else:
        clause = f"the {noun} {be(noun)} {words.quality(option)}"
    text = world.attributes.position(option) or core(option)
    return answer(text, clause, first, len({options[each] for each in best(ranked)}) > 1)


def choose_relation(words: Wording, step: Instruction, branch: Branch) -> Verdict:
    world, relations = words.world, words.world.relations
    names = world.names.strict(step.name) or world.names.loose(step.name)
    if not names:
        return unknown(f"the scene has no {plain_noun(step.name)}")
    asked = [option for option in (step.value, step.other) if option]
    options = {f: o for o in asked for f in relations.recorded(branch.found, o, True, names)}
    options |= {f: o for o in asked for f in relations.measured(branch.found, o, True, names)}
    options = options or {
        f: o for o in asked for f in relations.recorded(branch.found, o, True, names, loose=True)
    }
    options = options or {f: o for o in asked for f in _by_centres(words, branch, o, names)}
    if not options:
        noun = words.subject(branch, branch.found[0])
        relation = f"{step.value} or {step.other} the {noun}"
        return unknown(f"the scene does not say whether the {plain_noun(step.name)} is {relation}")
    ranked = _by_cost(list(options))
    first, option = ranked[0], options[ranked[0]]
    anchor = words.subject(branch, first.parent or first)
    clause = words.relation(words.noun(step.name, first), option, f"the {anchor}")
    direction = relations.direction(option)
    text = direction if direction in ("left", "right", "front") else option
    return answer(text, clause, first, len({options[each] for each in best(ranked)}) > 1)


def _by_centres(
    words: Wording, branch: Branch, option: str, names: dict[str, Match]
) -> list[Found]:
    """Boxes that overlap still have a left and a right one when the question forces a choice."""
    direction = words.world.relations.direction(option)
    if direction not in OPPOSITE or direction in ("front", "behind"):
        return []
    axis, sign = int(direction in ("above", "below")), -1 if direction in ("left", "above") else 1
    found = []
    for anchor in branch.found:
        for id, name in names.items():
            item, box = words.world.items[id], anchor.item.box
            if item.box and box and sign * (item.box.centre[axis] - box.centre[axis]) > 0:
                edges = (Placement(id, WORDING[direction], anchor.item.id), *name.edges)
                found.append(anchor.then(Match(name.cost, edges, (GEOMETRY, *name.doubts)), item))
    return found
