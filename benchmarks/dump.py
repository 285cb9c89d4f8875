"""A generated dump of ConceptNet 5.7's size and shape: reading it beside zcat, and loading it."""

import gzip
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import scenetrace
from benchmarks.bench import Bench, command, process, say
from scenetrace.formats.facts import read_facts

LINES = 34_000_000
_BLOCK = 10_000
_WORDS = 1_200_000
_LANGUAGES = ("fr", "de", "it", "es", "ru", "pt", "ja", "nl", "zh", "la")
# Rough shares, led as in the dump's English part by relations between words.
_RELATIONS = {
    "RelatedTo": 50, "FormOf": 11, "DerivedFrom": 10, "HasContext": 7, "IsA": 7, "Synonym": 7,
    "UsedFor": 1.2, "SimilarTo": 1, "AtLocation": 0.8, "HasSubevent": 0.8, "CapableOf": 0.7,
    "HasPrerequisite": 0.7, "Antonym": 0.6, "Causes": 0.5, "PartOf": 0.4, "HasProperty": 0.3,
}  # fmt: skip
_LINE = (
    '/a/[/r/{0}/,{1}/,{2}/]\t/r/{0}\t{1}\t{2}\t{{"dataset": "/d/wiktionary/en", "license": '
    '"cc:by-sa/4.0", "sources": [{{"contributor": "/s/resource/wiktionary/en", "process": '
    '"/s/process/wikiparsec/2"}}], "weight": {3}}}\n'
)
_READ = """
import sys
from scenetrace.formats.facts import read_facts
print(sum(1 for _ in read_facts(sys.argv[1])))
"""


def _block(rng: np.random.Generator, words: Sequence[str], languages: Sequence[str]) -> str:
    """Tails follow Zipf's law, which makes hubs of the first words. Heads lean to them less."""
    shares = np.array(list(_RELATIONS.values()))
    relations = rng.choice(list(_RELATIONS), _BLOCK, p=shares / shares.sum())
    heads = np.sort((len(words) * rng.random(_BLOCK) ** 1.5).astype(int))
    tails = (10 * (len(words) / 10) ** rng.random(_BLOCK)).astype(int) - 10
    weights, starts = rng.choice([0.5, 1.0, 1.0, 1.0, 2.0], _BLOCK), rng.choice(languages, _BLOCK)
    ends = np.where(rng.random(_BLOCK) < 0.3, "en", starts)
    columns = (each.tolist() for each in (relations, starts, heads, ends, tails, weights))
    return "".join(
        _LINE.format(relation, f"/c/{start}/{words[head]}/n", f"/c/{end}/{words[tail]}", weight)
        for relation, start, head, end, tail, weight in zip(*columns, strict=True)
    )


def generated(bench: Bench) -> Path:
    """The real concepts are its commonest words, so its hubs are those that questions meet."""
    path = bench.folder / "assertions.csv.gz"
    if path.exists():
        return path
    rng = np.random.default_rng(0)
    degrees = Counter(end for f in read_facts(bench.triples) for end in (f.head, f.tail))
    real = [name.replace(" ", "_") for name, _ in degrees.most_common() if "/" not in name]
    syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
    made = (
        "".join(syllables[i] for i in row) for row in rng.integers(80, size=(_WORDS, 4)).tolist()
    )
    words = [*real, *made][: int(_WORDS * bench.scale)]
    foreign = [f"{word}é語"[: len(word) + i % 3] for i, word in enumerate(words)]
    others = [gzip.compress(_block(rng, foreign, _LANGUAGES).encode(), 6) for _ in range(36)]
    with path.open("wb") as file:
        for index in range(int(LINES * bench.scale) // (10 * _BLOCK)):
            file.write(gzip.compress(_block(rng, words, ["en"]).encode(), 6))
            file.writelines(others[(9 * index + i) % len(others)] for i in range(9))
    return path


def grown(bench: Bench) -> Path:
    """The usual store with all of the dump's English facts."""
    home = bench.folder / "grown"
    if not home.exists():
        bench.copy_of_usual("grown")
        scenetrace.open(home=home).close()
        load = command(home, "ingest", "knowledge", generated(bench), "--json")
        summary = json.loads(load.output)
        say(
            f"loaded {summary['facts']:,} facts ({summary['new']:,} new) in {load.seconds:.0f} s, "
            f"in at most {load.megabytes:.0f} MiB"
        )
    return home


def run(bench: Bench) -> None:
    path = generated(bench)
    zcat = process("sh", "-c", 'zcat "$0" | wc -l', path)
    ours = process(sys.executable, "-c", _READ, path)
    say(
        f"read {int(ours.output):,} facts from {int(zcat.output):,} lines in {ours.seconds:.0f} s "
        f"against zcat's {zcat.seconds:.0f} s, {ours.seconds / zcat.seconds:.2f}x, "
        f"in at most {ours.megabytes:.0f} MiB"
    )
    grown(bench)
