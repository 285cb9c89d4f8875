"""Options that several commands share."""

from typing import Annotated

import typer

By = Annotated[
    str | None, typer.Option(help="Who does this. Default: SCENETRACE_USER, or your login name.")
]
Why = Annotated[str | None, typer.Option(help="The reason, kept in the history.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen. Change nothing.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000, help="Show at most so many.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the models on this Ray cluster.")
]
Head = Annotated[str, typer.Argument(help="Such as mug.")]
RelationName = Annotated[str, typer.Argument(help='Such as UsedFor or "used for".')]
Tail = Annotated[str, typer.Argument(help="Such as drinking.")]
