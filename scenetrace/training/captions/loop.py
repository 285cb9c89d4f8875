"""Trains a tagger and a dependency parser on one shared encoder."""

import math
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from scenetrace.errors import InputError
from scenetrace.formats.factual import ParsedCaption
from scenetrace.models.captions.parser import CaptionParser, sentences
from scenetrace.models.captions.tree import Word
from scenetrace.training.captions.align import Affinity
from scenetrace.training.captions.encode import encode, for_learning, learn_tables
from scenetrace.training.captions.scores import Scores, score

WIDTH = 96
BATCH = 128
DROPOUT = 0.15
LEARNING_RATE = 0.003

_ENCODER = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": WIDTH,
        "attrs": ["NORM", "PREFIX", "SUFFIX"],
        "rows": [5000, 200, 1500],
        "include_static_vectors": False,
    },
    "encode": {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": WIDTH,
        "depth": 4,
        "window_size": 1,
        "maxout_pieces": 2,
    },
}
_LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH, "upstream": "*"}
_TAGGER = {"@architectures": "spacy.Tagger.v2", "tok2vec": _LISTENER}
_PARSER = {
    "@architectures": "spacy.TransitionBasedParser.v2",
    "state_type": "parser",
    "extra_state_tokens": False,
    "hidden_width": 64,
    "maxout_pieces": 2,
    "use_upper": True,
    "tok2vec": _LISTENER,
}


def train(
    rows: Sequence[ParsedCaption],
    dev: Sequence[ParsedCaption],
    folder: Path,
    *,
    epochs: int,
    seed: int = 0,
    on_epoch: Callable[[int, Scores], None] | None = None,
) -> Scores:
    """Saves the epoch that does best on `dev` in `folder`, and returns its scores."""
    fix_random_seed(seed)
    nlp = spacy.blank("en")
    trees = _trees(nlp, rows)
    if not trees:
        raise InputError("No training caption has tuples that can be traced to its words.")
    parser = CaptionParser(nlp, learn_tables(trees))
    examples = [_example(nlp, words) for words in for_learning(trees, parser.tables)]
    nlp.add_pipe("tok2vec", config={"model": _ENCODER})
    nlp.add_pipe("tagger", config={"model": _TAGGER})
    nlp.add_pipe("parser", config={"model": _PARSER, "min_action_freq": 5})
    nlp.meta.update(name="factual_captions", description="Captions to scene graph tuples")
    nlp.initialize(lambda: examples)
    optimizer: Any = Adam(LEARNING_RATE, L2=0.01, grad_clip=1.0, use_averages=False)
    steps, step = epochs * math.ceil(len(examples) / BATCH), 0
    shuffler = random.Random(seed)
    history: list[Scores] = []
    for epoch in range(1, epochs + 1):
        shuffler.shuffle(examples)
        for start in range(0, len(examples), BATCH):
            step += 1
            optimizer.learn_rate = LEARNING_RATE * min(20 * step / steps, 1.02 - step / steps)
            nlp.update(examples[start : start + BATCH], drop=DROPOUT, sgd=optimizer)
        scores = score(dev, parser.parse([row.caption for row in dev]))
        if all(scores.exact >= earlier.exact for earlier in history):
            parser.save(folder)
        history.append(scores)
        if on_epoch:
            on_epoch(epoch, scores)
    return max(reversed(history), key=lambda scores: scores.exact)


def _trees(nlp: Language, rows: Sequence[ParsedCaption]) -> list[list[Word]]:
    tokens = [
        [(t.text, bool(t.whitespace_)) for t in nlp.make_doc(" ".join(sentences(row.caption)))]
        for row in rows
    ]
    pairs = [(words, row.tuples) for words, row in zip(tokens, rows, strict=True)]
    affinity = Affinity(([text for text, _ in words], tuples) for words, tuples in pairs)
    return [tree for words, tuples in pairs if (tree := encode(words, tuples, affinity))]


def _example(nlp: Language, tree: Sequence[Word]) -> Example:
    words, spaces, heads, deps, tags = map(list, zip(*tree, strict=True))
    reference = Doc(nlp.vocab, words, spaces, heads=heads, deps=deps, tags=tags)
    # The tokenizer gives some words a norm of their own, so the input must come from it.
    return Example(nlp.make_doc(reference.text), reference)
