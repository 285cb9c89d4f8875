"""Merges the tuples of a scene's captions into its semantic graph."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from scenetrace.errors import InputError
from scenetrace.models.captions.parser import CaptionParser
from scenetrace.models.captions.tree import Tuple
from scenetrace.records.scene import Relation, Scene, Term

MAX_CAPTION = 2000
# Longer than this is no name, and could not be an index key.
MAX_TERM = 200

_SCENES_AT_ONCE = 64
# A pipeline adds to its vocabulary as it reads, so threads take turns.
_LOCK = threading.Lock()


@cache
def _shipped() -> CaptionParser:
    return CaptionParser.load()


def with_terms(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """Each scene with `terms` and `term_relations` parsed from its captions.

    A caption may have up to MAX_CAPTION characters.
    """
    remaining = iter(scenes)
    while batch := list(islice(remaining, _SCENES_AT_ONCE)):
        for scene in batch:
            if any(len(caption) > MAX_CAPTION for caption in scene.captions):
                raise InputError(
                    f"Scene {scene.id!r} has a caption of over {MAX_CAPTION:,} characters."
                )
        captions = [caption for scene in batch for caption in scene.captions]
        with _LOCK:
            parsed = iter(_shipped().parse(captions) if captions else ())
        for scene in batch:
            yield merge_terms(scene, list(islice(parsed, len(scene.captions))))


def merge_terms(scene: Scene, parsed: Sequence[Sequence[Tuple]]) -> Scene:
    """`scene` with the graph of each caption's tuples, in the order of first mention."""
    mentions: dict[Term, dict[int, None]] = {}
    relations: dict[Relation, None] = {}
    for index, tuples in enumerate(parsed):
        for subject, *rest in (item for item in tuples if max(map(len, item)) <= MAX_TERM):
            terms = [Term(subject, "object")]
            if rest:
                predicate, other = rest
                terms.append(Term(other, "attribute" if predicate == "is" else "object"))
                relations[Relation(terms[0].id, predicate, terms[1].id)] = None
            for term in terms:
                mentions.setdefault(term, {})[index] = None
    return replace(
        scene,
        terms=tuple(replace(term, captions=tuple(found)) for term, found in mentions.items()),
        term_relations=tuple(relations),
    )
