"""What the benchmarks share: their data, private servers, and commands timed as processes."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil

import scenetrace
from scenetrace.formats.gqa_questions import read_questions
from scenetrace.formats.gqa_scenes import read_scenes, write_scenes
from scenetrace.graphstore import LocalServer, Settings
from scenetrace.records.question import Question


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def say(line: str) -> None:
    print(f"  {line}", flush=True)


def process(*command: object, home: Path | None = None) -> Run:
    """The memory is the process's highest resident size, sampled ten times a second."""
    env = os.environ | ({"SCENETRACE_HOME": str(home)} if home else {})
    start, most = time.perf_counter(), 0
    with subprocess.Popen(
        list(map(str, command)), env=env, stdout=subprocess.PIPE, text=True
    ) as child:
        watched = psutil.Process(child.pid)
        while True:
            most = max(most, watched.memory_info().rss)
            try:
                output = child.communicate(timeout=0.1)[0]
                break
            except subprocess.TimeoutExpired:
                continue
    if child.returncode:
        raise SystemExit(f"{command} failed")
    return Run(time.perf_counter() - start, most / 2**20, output)


def command(home: Path, *arguments: object) -> Run:
    return process(sys.executable, "-m", "scenetrace", *arguments, home=home)


@dataclass
class Bench:
    data: Path
    folder: Path
    device: str
    scale: float

    @property
    def triples(self) -> Path:
        return self.data / "conceptnet" / "english_subset.tsv.gz"

    @cached_property
    def questions(self) -> dict[str, list[Question]]:
        """Dev questions, in a fixed random order."""
        files = {"visual": "gqa/photo_dev_questions", "commonsense": "fvqa/dev_questions"}
        read = {kind: list(read_questions(self.data / f"{f}.json.gz")) for kind, f in files.items()}
        return {kind: random.Random(0).sample(each, len(each)) for kind, each in read.items()}

    def empty(self, name: str) -> Path:
        LocalServer(Settings(home=self.folder / name)).stop()
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name

    def usual(self) -> Path:
        """The home of a stopped server with the real facts, and the scenes of `questions`."""
        home = self.folder / "usual"
        if not home.exists():
            asked = {question.scene_id for question in self.questions["commonsense"]}
            scenes = read_scenes(self.data / "fvqa" / "scenes.json.gz")
            write_scenes(self.folder / "fvqa.json", (s for s in scenes if s.id in asked))
            with scenetrace.open(home=home) as db:
                db.ingest_knowledge(self.triples)
                db.ingest_knowledge(self.data / "fvqa" / "extra_facts.tsv.gz", trust=False)
                db.ingest_scenes(self.data / "gqa" / "photo_dev_scenes.json.gz")
                db.ingest_scenes(self.folder / "fvqa.json")
        LocalServer(Settings(home=home)).stop()
        return home

    def copy_of_usual(self, name: str) -> Path:
        return Path(shutil.copytree(self.usual(), self.empty(name)))

    @contextmanager
    def serving(self, home: Path) -> Iterator[tuple[str, psutil.Process]]:
        """`scenetrace serve` on a free port of loopback."""
        serve = [sys.executable, "-m", "scenetrace", "serve", "--port", "0", "--json"]
        env = os.environ | {"SCENETRACE_HOME": str(home)}
        with subprocess.Popen(
            [*serve, "--device", self.device], env=env, stdout=subprocess.PIPE
        ) as api:
            try:
                assert api.stdout
                yield json.loads(api.stdout.readline())["url"], psutil.Process(api.pid)
            finally:
                api.terminate()

    def stop_servers(self) -> None:
        for folder in self.folder.glob("*/neo4j"):
            LocalServer(Settings(home=folder.parent)).stop()
