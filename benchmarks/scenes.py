"""A scene file of GQA's full size beside a tenth of it, each into a new store."""

import json
from dataclasses import replace
from itertools import cycle

import scenetrace
from benchmarks.bench import Bench, command, say
from scenetrace.formats.gqa_scenes import read_scenes, write_scenes

SCENES = 75_000


def run(bench: Bench) -> None:
    real, runs = list(read_scenes(bench.data / "gqa" / "photo_dev_scenes.json.gz")), []
    for count in (int(SCENES * bench.scale) // 10, int(SCENES * bench.scale)):
        path, home = bench.folder / "scenes.json", bench.empty("scenes")
        write_scenes(path, (replace(s, id=str(i)) for i, s in zip(range(count), cycle(real))))
        scenetrace.open(home=home).close()
        runs.append(load := command(home, "ingest", "scenes", path, "--json"))
        parts = "{scenes:,} scenes, {objects:,} objects, {relations:,} relations"
        loaded = parts.format(**json.loads(load.output))
        say(f"{loaded}: {load.seconds:.0f} s, {load.megabytes:.0f} MiB")
    time, memory = (runs[1][column] / runs[0][column] for column in range(2))
    say(f"{time:.1f}x the time, {memory:.2f}x the memory")
