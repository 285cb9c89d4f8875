"""`scenetrace train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import scenetrace
from scenetrace.cli.ask import Device
from scenetrace.cli.output import Json, note, say, say_json
from scenetrace.errors import InputError
from scenetrace.records.question import Question

app = typer.Typer(no_args_is_help=True, help="Train a reasoner, or make questions to train on.")


@app.command()
def lrta(
    data: Annotated[Path, typer.Option(help="The folder that the config's paths start from.")],
    out: Annotated[Path, typer.Option(help="The run's folder.")] = Path("runs/lrta"),
    config: Annotated[str, typer.Option(help="A TOML file, or a preset: small, full.")] = "small",
    seed: Annotated[int | None, typer.Option(help="In place of the config's.")] = None,
    steps: Annotated[int | None, typer.Option(help="In place of the config's.")] = None,
    real_only: Annotated[bool, typer.Option("--real-only", help="Generate no questions.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint.")] = False,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train LRTA from files, and keep the weights that do best on dev."""
    from scenetrace.models.weights import FILE_NAME
    from scenetrace.training.config import load_config
    from scenetrace.training.loop import train

    schedule = {"seed": seed, "steps": steps}
    changes: dict[str, dict[str, object]] = {
        "training": {name: value for name, value in schedule.items() if value is not None},
        "data": {"generated_share": 0.0} if real_only else {},
    }
    progress = train(
        load_config(config, changes),
        data,
        out,
        device=device,
        resume=resume,
        report=lambda record: note("  ".join(f"{key} {value}" for key, value in record.items())),
    )
    if progress is None:
        return
    path, step = out / FILE_NAME, progress.best_step
    if as_json:
        say_json({"weights": path, "step": step, "seconds": progress.seconds, "dev": progress.best})
    else:
        scores = ", ".join(f"{name} {value:.1%}" for name, value in progress.best.items())
        say(f"Best on dev at step {step:,}: {scores}.", f"Use it with --weights {path}")


@app.command()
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
    count: Annotated[int, typer.Option(min=1, help="How many questions.")] = 10_000,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Write questions with programs, per-step objects, answers and full answers."""
    from scenetrace.formats.gqa_questions import write_questions
    from scenetrace.training.corpus import load_facts, load_scenes
    from scenetrace.training.generator import generate

    if bool(scenes) == bool(from_store):
        raise InputError("Give either --scenes FILE or --from-store FOLDER.")
    if out.exists():
        raise InputError(f"{out} exists already.")
    if from_store:
        scene_file, fact_file = _save_store(from_store)
        scenes, facts, starter = [scene_file], [fact_file, *(facts or [])], False
    loaded, known = load_scenes(scenes or []), load_facts(facts or [], with_starter=starter)
    written = 0

    def counted() -> Iterator[Question]:
        nonlocal written
        for question in generate(list(loaded.values()), known, count, seed):
            written += 1
            yield question

    write_questions(out, counted())
    if as_json:
        say_json({"path": out, "questions": written, "scenes": len(loaded)})
    else:
        say(f"Wrote {written:,} questions about {len(loaded):,} scenes to {out}.")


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
