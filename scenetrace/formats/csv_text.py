"""Writing CSV that a spreadsheet shows as text, and never runs as a formula."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

# An apostrophe makes a cell text. One more is put before any that are there, so it comes off again.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_rows(file: TextIO, rows: Iterable[Sequence[object]], delimiter: str = ",") -> None:
    """Lists and maps are written as JSON, and None as an empty cell."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, str):
        # The csv module leaves a lone carriage return unquoted, and readers then end the row there.
        return guarded(value.replace("\r\n", "\n").replace("\r", "\n"))
    return "" if value is None else json.dumps(value, ensure_ascii=False)
