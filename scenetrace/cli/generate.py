"""`scenetrace train generate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import scenetrace
from scenetrace.cli.output import Json, say, say_json
from scenetrace.errors import InputError
from scenetrace.ingest.summary import counted
from scenetrace.records.question import Question


def generate(
    out: Annotated[Path, typer.Argument(help="The question file to write (.json or .json.gz).")],
    scenes: Annotated[
        list[Path] | None, typer.Option(help="A scene file; may be repeated.")
    ] = None,
    facts: Annotated[
        list[Path] | None, typer.Option(help="A triple table; may be repeated.")
    ] = None,
    from_store: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Use the store's scenes and trusted facts, and save them here for training.",
        ),
    ] = None,
    starter: Annotated[bool, typer.Option(help="Add the starter knowledge to --facts.")] = True,
    compositional: Annotated[
        bool, typer.Option("--compositional", help="Join a scene relation with a fact, for HGNMN.")
    ] = False,
    untrusted_facts: Annotated[
        list[Path] | None,
        typer.Option(
            help="With --compositional: facts to ask about but not to take categories from."
        ),
    ] = None,
    held_out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="TRAINING_QUESTIONS",
            help="With --compositional: ask only about the facts that HGNMN's training leaves out "
            "when it is given these questions.",
        ),
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="How many questions.")] = 10_000,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Write questions with programs, per-step objects, answers and full answers."""
    from scenetrace.formats.facts import read_facts
    from scenetrace.formats.gqa_questions import read_questions, write_questions
    from scenetrace.training.corpus import load_facts, load_scenes
    from scenetrace.training.generator import generate
    from scenetrace.training.generator.compositional import generate_compositional
    from scenetrace.training.hgnmn.corpus import unseen_by

    if (untrusted_facts or held_out) and not compositional:
        raise InputError("--untrusted-facts and --held-out need --compositional.")
    if bool(scenes) == bool(from_store):
        raise InputError("Give either --scenes FILE or --from-store FOLDER.")
    if out.exists():
        raise InputError(f"{out} exists already.")
    if from_store:
        scene_file, fact_file = _save_store(from_store)
        scenes, facts, starter = [scene_file], [fact_file, *(facts or [])], False
    loaded, known = load_scenes(scenes or []), load_facts(facts or [], with_starter=starter)
    known += [fact for path in untrusted_facts or [] for fact in read_facts(path)]
    arguments = list(loaded.values()), known, count, seed
    if held_out:
        unseen = unseen_by(question for path in held_out for question in read_questions(path))
        questions = generate_compositional(*arguments, usable=unseen)
    else:
        questions = generate_compositional(*arguments) if compositional else generate(*arguments)
    written = 0

    def tallied() -> Iterator[Question]:
        nonlocal written
        for question in questions:
            written += 1
            yield question

    write_questions(out, tallied())
    if as_json:
        say_json({"path": out, "questions": written, "scenes": len(loaded)})
    else:
        say(f"Wrote {counted(written, 'question')} about {counted(len(loaded), 'scene')} to {out}.")


def _save_store(folder: Path) -> tuple[Path, Path]:
    from scenetrace.formats.gqa_scenes import write_scenes
    from scenetrace.formats.triples import write_table

    scene_file, fact_file = folder / "scenes.json.gz", folder / "facts.tsv.gz"
    if scene_file.exists() or fact_file.exists():
        raise InputError(f"{folder} holds {scene_file.name} or {fact_file.name} already.")
    with scenetrace.open() as db:
        folder.mkdir(parents=True, exist_ok=True)
        write_scenes(scene_file, db._store.current_scenes())
        write_table(fact_file, db._store.trusted_facts())
    return scene_file, fact_file
