"""`scenetrace eval`."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import scenetrace
from scenetrace.cli.ask import Device, Reasoner, Tensors, Weights
from scenetrace.cli.ingest import require_files
from scenetrace.cli.output import Json, say, say_json, table
from scenetrace.errors import InputError


class Study(StrEnum):
    MASK_ATTRIBUTES = "mask-attributes"
    MASK_RELATIONS = "mask-relations"
    WITHOUT_ATTRIBUTES = "without-attributes"
    WITHOUT_RELATIONS = "without-relations"
    WITHOUT_BOTH = "without-both"
    READING_ORACLE = "reading-oracle"
    FAITHFULNESS = "faithfulness"
    ALL = "all"


def evaluate(
    questions: Annotated[Path, typer.Argument(help="Questions about scenes that are loaded.")],
    reasoner: Reasoner = "auto",
    study: Annotated[
        list[Study] | None, typer.Option(help="Also measure this; may be repeated.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(help="Store the traces, with their grades, under this name.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Write the answers here in GQA's submission format.")
    ] = None,
    spacy_pipeline: Annotated[
        str, typer.Option(help="The tagger for mask-relations: a name or a folder.")
    ] = "en_core_web_sm",
    tensors: Tensors = None,
    device: Device = "auto",
    weights: Weights = None,
    as_json: Json = False,
) -> None:
    """Score a reasoner on a file of questions."""
    from scenetrace.evaluation.run import evaluate
    from scenetrace.formats.files import create_text
    from scenetrace.formats.gqa_questions import read_questions

    require_files([questions])
    if predictions and not predictions.parent.is_dir():
        raise InputError(f"The folder {predictions.parent} does not exist.")
    if predictions and predictions.resolve() == questions.resolve():
        raise InputError("--predictions names the question file, which would be lost.")
    chosen = study or []
    studies = [s.value for s in Study if s != Study.ALL and (s in chosen or Study.ALL in chosen)]
    with scenetrace.open() as db:
        result = evaluate(
            db._answerer(tensors, device, weights),
            read_questions(questions),
            reasoner,
            studies=studies,
            run=run,
            spacy_pipeline=spacy_pipeline,
        )
    if predictions:
        with create_text(predictions) as file:
            json.dump(result.predictions, file)
    if as_json:
        say_json(result.report)
    else:
        say(*table(list(_rows(result.report))))


def _rows(report: dict[str, Any], prefix: str = "") -> Iterator[dict[str, str]]:
    for key, value in report.items():
        name = prefix + key
        if not isinstance(value, dict):
            if value is not None:
                yield {"measure": name, "value": str(value), "of": ""}
        elif value.keys() != {"value", "of"}:
            yield from _rows(value, f"{name}.")
        elif value["of"]:
            yield {"measure": name, "value": f"{value['value']:.1%}", "of": str(value["of"])}
