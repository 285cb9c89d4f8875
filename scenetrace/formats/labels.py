"""A user's list of object names."""

import re
from itertools import islice

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath, read_lines
from scenetrace.formats.names import name

_MAX_LINES = 10_000
_HEADINGS = ("label", "labels", "name", "names", "class", "classes", "category", "categories")


def read_labels(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """The column under a heading such as "label". Without one, every cell that has a letter."""
    lines = list(islice(read_lines(path, encoding), _MAX_LINES + 1))
    if len(lines) > _MAX_LINES:
        raise InputError(f"{path} has over {_MAX_LINES:,} lines.")
    if lines and lines[0][1].lstrip().startswith(("{", "[")):
        raise InputError(f"{path} looks like JSON. Give one label on each line.")
    rows = [
        (number, [cell.strip("\"' \n").lower() for cell in re.split("[,;\t]", line)])
        for number, line in lines
        if not line.lstrip().startswith(("#", "```"))
    ]
    for index, (_, cells) in enumerate(rows[:5]):
        if heading := next((word for word in _HEADINGS if word in cells), None):
            column = cells.index(heading)
            rows = [(number, row[column : column + 1]) for number, row in rows[index + 1 :]]
            break
    try:
        labels = [
            name(cell, f"the label on line {number}")
            for number, cells in rows
            for cell in cells
            if any(map(str.isalpha, cell))
        ]
    except InputError as error:
        raise InputError(f"{path}: {error}.") from error
    if not labels:
        raise InputError(f"{path} has no labels.")
    return labels
