"""`scenetrace kg`."""

from typing import Annotated

import typer

import scenetrace
from scenetrace.cli.output import Json, say, say_json
from scenetrace.errors import InputError

app = typer.Typer(help="Edit the knowledge graph.", no_args_is_help=True)

Head = Annotated[str, typer.Argument(help="Such as mug.")]
RelationName = Annotated[str, typer.Argument(help='Such as UsedFor or "used for".')]
Tail = Annotated[str, typer.Argument(help="Such as drinking.")]


@app.command()
def retract(head: Head, relation: RelationName, tail: Tail, as_json: Json = False) -> None:
    """Withdraw a fact. Loading it again does not bring it back."""
    with scenetrace.open() as db:
        if not db.retract(head, relation, tail):
            raise InputError(
                f"Nothing to retract: {head!r} {relation} {tail!r} is not a fact in the graph."
            )
    _show("retracted", head, relation, tail, as_json)


@app.command()
def restore(head: Head, relation: RelationName, tail: Tail, as_json: Json = False) -> None:
    """Bring back a retracted fact."""
    with scenetrace.open() as db:
        if not db.restore(head, relation, tail):
            raise InputError(f"Nothing to restore: {head!r} {relation} {tail!r} is not retracted.")
    _show("restored", head, relation, tail, as_json)


def _show(status: str, head: str, relation: str, tail: str, as_json: bool) -> None:
    from scenetrace.formats.names import triple

    head, relation, tail = triple(head, relation, tail)
    if as_json:
        say_json({"head": head, "relation": relation, "tail": tail, "status": status})
    else:
        say(f"{status.capitalize()} ({head})-[{relation}]->({tail})")
