"""A table of edits: action, head, relation, tail, and optionally weight and why."""

from itertools import islice
from typing import cast, get_args

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath
from scenetrace.formats.names import shown
from scenetrace.formats.report import Report
from scenetrace.formats.triples import parse_rows
from scenetrace.formats.xlsx import table_lines
from scenetrace.records.edit import Action, Request

MAX_ROWS = 20_000

_HEADINGS = {
    "action": ("action", "operation", "op", "edit"),
    "why": ("why", "reason", "note", "comment"),
}


def read_sheet(path: StrPath, encoding: str, report: Report) -> list[Request]:
    rows = parse_rows(table_lines(path, encoding, report), str(path), report, _HEADINGS)
    requests = []
    for number, fact, cell in islice(rows, MAX_ROWS + 1):
        place = f"{path}, line {number}"
        if "action" not in cell:
            raise InputError(
                f"{path} needs a header with the columns action, head, relation, tail."
            )
        if (action := cell["action"].lower()) not in get_args(Action):
            known = ", ".join(get_args(Action))
            raise InputError(f"{place}: the action {shown(cell['action'])} is not one of {known}.")
        weight = fact.weight if cell.get("weight") and action in ("add", "reweight") else None
        requests.append(Request(cast(Action, action), fact, weight, cell.get("why") or None, place))
    if not 0 < len(requests) <= MAX_ROWS:
        raise InputError(f"{path} must have 1 to {MAX_ROWS:,} edits.")
    return requests
