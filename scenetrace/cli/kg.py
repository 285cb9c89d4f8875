"""`scenetrace kg`: the commands that change the knowledge graph."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import scenetrace
from scenetrace.cli import kg_views
from scenetrace.cli.edits import diff_lines, show_edit
from scenetrace.cli.ingest import require_files
from scenetrace.cli.options import Answers, By, DryRun, Head, RelationName, Tail, Why
from scenetrace.cli.output import Json, say, say_json

app = typer.Typer(help="Edit and inspect the knowledge graph.", no_args_is_help=True)


@app.command()
def add(
    head: Head,
    relation: RelationName,
    tail: Tail,
    weight: Annotated[float | None, typer.Option(help="Default: its present one, or 1.")] = None,
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Add a trusted fact."""
    with scenetrace.open() as db:
        edit = db.kg.add(
            head, relation, tail, weight, by=by, why=why, dry_run=dry_run, answers=answers
        )
    show_edit(edit, as_json)


@app.command()
def reweight(
    head: Head,
    relation: RelationName,
    tail: Tail,
    weight: Annotated[float, typer.Argument(help="0 or more.")],
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Give a fact a weight that no later load changes."""
    with scenetrace.open() as db:
        edit = db.kg.reweight(
            head, relation, tail, weight, by=by, why=why, dry_run=dry_run, answers=answers
        )
    show_edit(edit, as_json)


@app.command()
def retract(
    head: Head,
    relation: RelationName,
    tail: Tail,
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Withdraw a fact. Loading it again does not bring it back."""
    with scenetrace.open() as db:
        edit = db.kg.retract(head, relation, tail, by=by, why=why, dry_run=dry_run, answers=answers)
    show_edit(edit, as_json)


@app.command()
def restore(
    head: Head,
    relation: RelationName,
    tail: Tail,
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Bring back a retracted fact."""
    with scenetrace.open() as db:
        edit = db.kg.restore(head, relation, tail, by=by, why=why, dry_run=dry_run, answers=answers)
    show_edit(edit, as_json)


@app.command()
def apply(
    sheet: Annotated[
        Path, typer.Argument(help="CSV or xlsx: action, head, relation, tail, weight, why.")
    ],
    encoding: Annotated[str, typer.Option(help="A CSV file's text encoding.")] = "utf-8",
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Make all the edits of a sheet as one, or none of them."""
    require_files([sheet])
    with scenetrace.open() as db:
        edit = db.kg.apply(
            sheet, encoding=encoding, by=by, why=why, dry_run=dry_run, answers=answers
        )
    show_edit(edit, as_json)


@app.command()
def merge(
    old: Annotated[str, typer.Argument(help="The duplicate, whose name becomes an alias.")],
    into: Annotated[str, typer.Argument(help="The concept that gets its facts.")],
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Merge one concept into another."""
    with scenetrace.open() as db:
        edit = db.kg.merge(old, into, by=by, why=why, dry_run=dry_run, answers=answers)
    show_edit(edit, as_json)


@app.command()
def undo(
    number: Annotated[
        int | None, typer.Argument(metavar="EDIT", help="Default: the latest that stands.")
    ] = None,
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    answers: Answers = False,
    as_json: Json = False,
) -> None:
    """Take back an edit or a scene's correction."""
    with scenetrace.open() as db:
        edit = db.kg.undo(number, by=by, why=why, dry_run=dry_run, answers=answers)
    show_edit(edit, as_json)


@app.command()
def remove_source(
    name: Annotated[str, typer.Argument(help="As `kg sources` lists it.")],
    by: By = None,
    why: Why = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Remove the facts that only this source gives and that nobody has edited."""
    with scenetrace.open() as db:
        diff = db.kg.remove_source(name, dry_run=dry_run, by=by, why=why)
    if as_json:
        say_json({"source": name, "dry_run": dry_run, **asdict(diff)})
    else:
        say(f"Source {name!r}:", *diff_lines(diff, dry_run))


app.add_typer(kg_views.app)
