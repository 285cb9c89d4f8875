"""ConceptNet's assertion dump: edge, relation, start, end and JSON details, separated by tabs."""

import json
from collections.abc import Collection, Iterable, Iterator

from scenetrace.errors import InputError
from scenetrace.formats.json_stream import as_entry, as_number
from scenetrace.formats.names import relation_type, term
from scenetrace.formats.report import Report
from scenetrace.formats.triples import unquoted
from scenetrace.records.fact import Fact
from scenetrace.records.words import normalise

LAYOUT = "conceptnet"
EXTERNAL = "ExternalURL"
OTHER_LANGUAGE = "other language"


def is_assertion(line: str) -> bool:
    return line.startswith("/a/[")


def parse_assertions(
    lines: Iterable[tuple[int, str]], file: str, languages: Collection[str], report: Report
) -> Iterator[Fact]:
    """The edges with both ends in `languages`, or all of them if that is empty."""
    wanted = tuple(f"/c/{language}/" for language in languages) or ("/c/",)
    skipped = report.skipped
    for number, line in lines:
        try:
            cells = line.split("\t", 4)
            if len(cells) < 5 or not cells[4].rstrip().endswith(("}", '}"')):
                if line.isspace():
                    continue
                raise InputError("truncated, or not an assertion of five tab-separated columns")
            _, relation, start, end, details = cells
            # Most of the dump leaves here, before any JSON is parsed or any name normalised.
            if relation == "/r/ExternalURL":
                skipped[EXTERNAL] += 1
            elif not (start.startswith(wanted) and end.startswith(wanted)):
                skipped[OTHER_LANGUAGE] += 1
            elif _blank(start) or _blank(end):
                skipped["blank term"] += 1
            else:
                head, head_language = term(start, "the start")
                tail, tail_language = term(end, "the end")
                kind = relation_type(relation)
                yield Fact(head, kind, tail, _weight(details), head_language, tail_language)
        except InputError as error:
            raise InputError(f"{file}, line {number}: {error}.") from error


def _blank(uri: str) -> bool:
    """Whether the term is only underscores or spaces, as a dictionary's entry for a symbol is."""
    return not normalise("".join(uri.split("/")[3:4]))


def _weight(details: str) -> float:
    try:
        entry = as_entry(json.loads(unquoted(details.strip())), "the last column")
    except ValueError as error:
        raise InputError("truncated, or the last column is not JSON") from error
    weight = as_number(entry.get("weight"), "the weight")
    return 1.0 if weight is None else weight
