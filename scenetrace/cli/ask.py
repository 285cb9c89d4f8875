"""`scenetrace ask`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import scenetrace
from scenetrace.cli.answers import answer_lines
from scenetrace.cli.ingest import require_files
from scenetrace.cli.output import Json, note, say, say_json
from scenetrace.errors import InputError
from scenetrace.records.trace import Trace

Reasoner = Annotated[Literal["auto", "lrta", "exact"], typer.Option(help="Who answers.")]
Tensors = Annotated[
    Literal["dgl", "pyg"] | None,
    typer.Option(help="The graph library. Default: DGL where it is installed."),
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or another torch device.")]
Weights = Annotated[Path | None, typer.Option(help="Weights to use in place of the shipped ones.")]


def ask(
    scene_id: Annotated[str | None, typer.Argument(help="The id of a loaded scene.")] = None,
    question: Annotated[str | None, typer.Argument(help="The question, in quotes.")] = None,
    batch: Annotated[
        Path | None,
        typer.Option(help="Answer a file of questions, printing one JSON line for each."),
    ] = None,
    reasoner: Reasoner = "auto",
    tensors: Tensors = None,
    device: Device = "auto",
    weights: Weights = None,
    as_json: Json = False,
) -> None:
    """Answer a question about a scene, and store the trace."""
    if batch is not None and scene_id is None:
        _ask_batch(batch, reasoner, tensors, device, weights)
        return
    if batch is not None or scene_id is None or question is None:
        raise InputError('Give either SCENE_ID "QUESTION" or --batch QUESTIONS_FILE.')
    with scenetrace.open() as db:
        trace = db.ask(
            scene_id, question, reasoner=reasoner, tensors=tensors, device=device, weights=weights
        )
    if as_json:
        say_json(trace.to_dict())
    else:
        say(*answer_lines(trace))


def _ask_batch(
    path: Path, reasoner: str, tensors: str | None, device: str, weights: Path | None
) -> None:
    require_files([path])
    answered = failed = 0
    with scenetrace.open() as db:
        for result in db.ask_batch(
            path, reasoner=reasoner, tensors=tensors, device=device, weights=weights
        ):
            if isinstance(result, Trace):
                answered += 1
                say_json(result.to_dict())
            else:
                failed += 1
                say_json({"question_id": result.question_id, "error": result.error})
    count = f"Answered {answered:,} of {answered + failed:,} questions."
    if failed:
        raise InputError(f'{count} The lines of the others give the cause under "error".')
    note(count)
