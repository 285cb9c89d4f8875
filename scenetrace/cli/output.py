"""Printing: results on stdout, everything else on stderr, and users' text only ever as text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any, TextIO

import typer

from scenetrace.ingest.summary import counted

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

MAX_PADDING = 60

# Control characters, line separators, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """`text` with whatever a terminal would obey written out, as in \\x1b."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*lines: str) -> None:
    """Print results. Flushing here lets typer end quietly when the reader of a pipe has gone."""
    print("\n".join(map(escaped, lines)), flush=True)


def note(*lines: str) -> None:
    """Print on stderr."""
    print("\n".join(map(escaped, lines)), file=sys.stderr, flush=True)


def say_json(value: object, file: TextIO | None = None) -> None:
    """Print one line of JSON."""
    print(json.dumps(value, default=str), file=file, flush=True)


@contextmanager
def stdout_reserved() -> Iterator[TextIO]:
    """Gives stdout, and sends all other printing to stderr. Ray reports a lost worker on stdout."""
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        yield results


def report(as_json: bool, value: object, *lines: str) -> None:
    """Print a result as JSON, or as `lines`."""
    if as_json:
        say_json(value)
    else:
        say(*lines)


def say_export(path: object, count: int, noun: str, as_json: bool) -> None:
    report(as_json, {"file": path, f"{noun}s": count}, f"Wrote {counted(count, noun)} to {path}.")


def rows_or(
    rows: Sequence[Mapping[str, Any]], if_none: str = "", columns: Sequence[str] = ()
) -> Iterable[str]:
    """A table of `columns`, by default all."""
    if not rows:
        return [if_none] if if_none else []
    return table([{key: row[key] for key in columns or row} for row in rows])


def table(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """The lines of a table with aligned columns. No value is cut short."""
    from rich.cells import cell_len

    header = [escaped(key) for key in rows[0]]
    body = [[_cell(value) for value in row.values()] for row in rows]
    widths = [min(MAX_PADDING, max(map(cell_len, c))) for c in zip(header, *body, strict=True)]
    for cells in (header, ["-" * width for width in widths], *body):
        padded = (c + " " * (width - cell_len(c)) for c, width in zip(cells, widths, strict=True))
        yield "  ".join(padded).rstrip()


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return escaped(text)
