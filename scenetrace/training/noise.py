"""A true scene graph as a detector might have given it."""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace

from scenetrace.records.scene import Box, Relation, Scene, SceneObject

_MISSED = 0.3
_IMAGINED = 0.25


def as_detected(
    scene: Scene, needed: Collection[str], names: Sequence[str], rng: random.Random
) -> Scene:
    """Scores below 1, shifted boxes, and things missed, repeated, misnamed or wrongly related.

    The objects whose ids are `needed` stay, with their attributes and the relations among them.
    """
    attributes = sorted({value for item in scene.objects for value in item.attributes})
    predicates = sorted({link.predicate for link in scene.relations})
    objects = []
    for item in scene.objects:
        if item.id in needed or rng.random() > _MISSED:
            kept = [a for a in item.attributes if item.id in needed or rng.random() > _MISSED]
            kept += rng.sample(attributes, min(len(attributes), rng.randrange(3)))
            objects.append(_seen(item, rng.uniform(0.3, 1), tuple(dict.fromkeys(kept)), rng))
        if rng.random() < _IMAGINED:
            ghost = replace(item, id=f"{item.id}'", name=rng.choice([item.name, rng.choice(names)]))
            guessed = tuple(rng.sample(attributes, min(len(attributes), 1)))
            objects.append(_seen(ghost, rng.uniform(0.1, 0.5), guessed, rng))
    ids = list({item.id: item for item in objects})
    links = {
        (link.subject, link.predicate, link.object): rng.uniform(0.3, 1)
        for link in scene.relations
        if link.subject in ids and link.object in ids
        if (link.subject in needed and link.object in needed) or rng.random() > _MISSED
    }
    for _ in range(round(_IMAGINED * len(ids)) if predicates and len(ids) > 1 else 0):
        subject, target = rng.sample(ids, 2)
        links.setdefault((subject, rng.choice(predicates), target), rng.uniform(0.1, 0.5))
    relations = tuple(Relation(*ends, score) for ends, score in links.items())
    return replace(scene, objects=tuple(objects), relations=relations)


def _seen(
    item: SceneObject, score: float, attributes: tuple[str, ...], rng: random.Random
) -> SceneObject:
    box = item.box
    if box:
        dx, dy = rng.gauss(0, 0.05) * box.w, rng.gauss(0, 0.05) * box.h
        box = Box(box.x + dx, box.y + dy, box.w, box.h)
    return replace(item, attributes=attributes, box=box, score=score)
