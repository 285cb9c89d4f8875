"""Writes a caption's tuples as the tree that `read_tuples` reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from scenetrace.models.captions import tree
from scenetrace.models.captions.tree import Tables, Tuple, Word
from scenetrace.training.captions.align import Affinity, Link, Span, place, predicate_words

_USUAL = "usual"
_RAREST_TAG = 4
_RAREST_LABEL = 15


def encode(
    tokens: Sequence[tuple[str, bool]], tuples: Sequence[Tuple], affinity: Affinity
) -> list[Word] | None:
    """The tree for `tokens` (text, space after), or None where the tuples do not form one.

    The last word of a name, and each predicate word, is tagged with what it reads.
    """
    words = [text for text, _ in tokens]
    placed = place(words, tuples, affinity)
    if placed is None or not tuples:
        return None
    builder = _Builder(words, placed[0], affinity)
    if not builder.build(placed[1]):
        return None
    return [
        Word(*token, *builder.arcs[index], builder.tags.get(index, tree.UNUSED))
        for index, token in enumerate(tokens)
    ]


class _Builder:
    def __init__(self, words: Sequence[str], names: dict[Span, str], affinity: Affinity) -> None:
        self.words, self.names, self.affinity = words, names, affinity
        self.named = {index for span in names for index in span.indices}
        self.arcs: dict[int, tuple[int, str]] = {}
        self.tags = {span.last: tree.READS + name for span, name in names.items()}

    def build(self, links: list[Link]) -> bool:
        attributes = {link.object for link in links if link.predicate == "is"}
        things = sorted(set(self.names) - attributes)
        if not things:
            return False
        for span in self.names:
            for index in span.indices[:-1]:
                self.arcs[index], self.tags[index] = (span.last, tree.PART), tree.PART
        joins = self._join(things, links)
        owners = {link.subject for link in links if self._is_possessive(link)}
        hung: list[tuple[Span, Span, Link]] = []
        root = None
        for start in sorted(things, key=lambda span: (span in joins, span in owners)):
            if start.last in self.arcs:
                continue
            self.arcs[start.last] = (start.last, tree.ROOT) if root is None else (root, tree.THING)
            root = start.last if root is None else root
            reached = [start]
            for head in reached:
                for span in (span for span, first in joins.items() if first == head):
                    if span.last not in self.arcs:
                        self.arcs[span.last] = (head.last, tree.AND)
                        reached.append(span)
                for link in [link for link in links if head in (link.subject, link.object)]:
                    links.remove(link)
                    span = link.object if head == link.subject else link.subject
                    if span.last not in self.arcs:
                        self.arcs[span.last] = (head.last, tree.ATTRIBUTE)
                        if link.predicate != "is":
                            hung.append((span, head, link))
                            reached.append(span)
        if not self.named <= set(self.arcs):
            return False
        for span, head, link in sorted(hung):
            self._state(span, head, link, things)
        last = max(self.arcs)
        for index in set(range(len(self.words))) - set(self.arcs):
            self.arcs[index] = (index + 1 if index < last else index - 1, tree.UNUSED)
        return True

    def _is_possessive(self, link: Link) -> bool:
        between = self._free(link.subject.last, link.object.first)
        return link.subject < link.object and all(self.words[i] in ("'s", "'") for i in between)

    def _hangs_from(self, index: int, head: int) -> bool:
        parent = self.arcs[index][0]
        return parent == head or (parent != index and self._hangs_from(parent, head))

    def _free(self, after: int, before: int) -> list[int]:
        return [i for i in range(after + 1, before) if i not in self.named and i not in self.arcs]

    def _join(self, things: Sequence[Span], links: list[Link]) -> dict[Span, Span]:
        """Maps each later member of a list to the one before, and drops the links it inherits."""
        joins = {}
        for first, second in reversed(list(pairwise(things))):
            between = {self.words[i] for i in self._free(first.last, second.first)}
            if not between & {"and", ",", "&", "or"}:
                continue
            shared = [
                link
                for link in links
                if link.predicate != "is" or link.object > second
                if (link.subject == second and link._replace(subject=first) in links)
                or (link.object == second and link._replace(object=first) in links)
            ]
            if shared:
                joins[second] = first
                links[:] = [link for link in links if link not in shared]
        return joins

    def _state(self, span: Span, head: Span, link: Link, things: Sequence[Span]) -> None:
        """Labels a relation's dependent, and hangs the predicate's words from it."""
        label = tree.OBJECT if span == link.object else tree.SUBJECT
        # An owner may stand between a predicate and its object: "on the man's face".
        others = [t.last for t in things if t < span and not self._hangs_from(t.last, span.last)]
        before = max(others, default=-1)
        after = min((thing.first for thing in things if thing > span), default=len(self.words))
        if span < head:
            free = self._free(span.last, after)
        else:
            free = self._free(before, span.first)[::-1]
            if after == len(self.words):
                free += self._free(span.last, after)
        verb, _, rest = link.predicate.partition(" ")
        verbs = {
            self.tags[index][1:].split()[0]
            for index, (owner, role) in self.arcs.items()
            if role == tree.PREDICATE and self.arcs[owner][0] == head.last
        }
        readings = predicate_words(self.words, link.predicate, free, self.affinity)
        if rest and verb in verbs and verb not in readings.values():
            label += tree.SAME_VERB
            readings = predicate_words(self.words, rest, free, self.affinity)
        if not readings:
            label = label.rstrip(tree.SAME_VERB) + tree.IMPLIED + link.predicate
        self.arcs[span.last] = (head.last, label)
        for index, reading in readings.items():
            self.arcs[index], self.tags[index] = (span.last, tree.PREDICATE), tree.READS + reading


def learn_tables(trees: Iterable[Sequence[Word]]) -> Tables:
    """The commonest reading of each name and predicate word."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for words in trees:
        for index, word in enumerate(words):
            if word.tag.startswith(tree.READS):
                parts = [w for w in words if (w.head, w.label) == (index, tree.PART)]
                text = "".join(w.text + " " * w.space for w in parts) + word.text
                counts[_kind(word)][text][word.tag[1:]] += 1

    def commonest(kind: str, least: int) -> dict[str, str]:
        best = {text: seen.most_common(1)[0] for text, seen in sorted(counts[kind].items())}
        return {text: reading for text, (reading, count) in best.items() if count >= least}

    # A name changed once is more often a slip than a rule.
    things, attributes = (
        {text: name for text, name in commonest(kind, 2).items() if text != name}
        for kind in (tree.THING, tree.ATTRIBUTE)
    )
    return Tables(things, attributes, commonest(tree.PREDICATE, 1))


def _kind(word: Word) -> str:
    return word.label if word.label in (tree.PREDICATE, tree.ATTRIBUTE) else tree.THING


def for_learning(trees: Sequence[Sequence[Word]], tables: Tables) -> list[list[Word]]:
    """Trees with few enough tags and labels to learn: the tables hold the usual readings."""

    def tag(word: Word) -> str:
        if not word.tag.startswith(tree.READS):
            return word.tag
        if word.label != tree.PREDICATE:
            return _kind(word)
        return _USUAL if word.tag[1:] == tables.predicate(word.text) else word.tag

    tags = Counter(tag(word) for words in trees for word in words)
    labels = Counter(word.label for words in trees for word in words)

    def simple(word: Word) -> Word:
        rare = tag(word).startswith(tree.READS) and tags[tag(word)] < _RAREST_TAG
        label = word.label
        if labels[label] < _RAREST_LABEL:
            label = label.partition(tree.IMPLIED)[0]
        return word._replace(tag=_USUAL if rare else tag(word), label=label)

    return [[simple(word) for word in words] for words in trees]
