"""A user's list of object names."""

import re

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath, read_lines
from scenetrace.formats.names import name

_HEADINGS = ("label", "labels", "name", "names", "class", "classes", "category", "categories")


def read_labels(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """One name a line, or several between commas, semicolons or tabs. `#` starts a comment line."""
    labels: list[str] = []
    for number, line in read_lines(path, encoding):
        if line.lstrip().startswith(("{", "[")):
            raise InputError(f"{path} looks like JSON. Give one label on each line.")
        cells = [cell.strip("\"' \n") for cell in re.split("[,;\t]", line)]
        try:
            found = [name(cell, "a label") for cell in cells if any(map(str.isalpha, cell))]
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}.") from error
        heading = not labels and any(label in _HEADINGS for label in found)
        labels += [] if heading or line.lstrip().startswith("#") else found
    if not labels:
        raise InputError(f"{path} has no labels.")
    return labels
