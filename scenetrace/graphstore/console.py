"""Runs a user's Cypher, read-only.

Community Neo4j has no read-only user. A read transaction stops writes, but not LOAD CSV,
TERMINATE or procedures, so the server's own plan for the query is checked first.
"""

import math
import re
from collections.abc import Mapping
from contextlib import closing
from itertools import islice
from typing import Any

from neo4j import ResultSummary, Session
from neo4j.exceptions import AuthError, Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Duration

from scenetrace.errors import QueryError

_PROCEDURES = frozenset(
    ("db.labels", "db.propertyKeys", "db.relationshipTypes", "db.schema.nodeTypeProperties",
     "db.schema.relTypeProperties", "db.schema.visualization")
)  # fmt: skip
_LISTINGS = frozenset(("ShowConstraints", "ShowFunctions", "ShowIndexes", "ShowProcedures"))
_EXPLAIN = "EXPLAIN\n"
_COMMANDS = ("Administration", "Show", "Terminate")


def run(
    session: Session, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int
) -> list[dict[str, Any]]:
    if not query.strip():
        raise QueryError("The query is empty.")
    # To Neo4j, a timeout of zero means none.
    if not 0 < timeout < math.inf or max_rows < 1:
        raise QueryError("The timeout and the row limit must be positive numbers.")
    try:
        with closing(session.begin_transaction(timeout=timeout)) as tx:
            _check(tx.run(_EXPLAIN + query, dict(parameters)).consume())
            records = list(islice(tx.run(query, dict(parameters)), max_rows + 1))
    except AuthError:
        raise
    except Neo4jError as error:
        if "TransactionTimedOut" in (error.code or ""):
            raise QueryError(f"The query was stopped after {timeout:g} seconds.") from error
        raise QueryError(_as_typed(error.message)) from error
    except (OverflowError, TypeError, ValueError) as error:
        raise QueryError(f"A value cannot pass between Python and Neo4j: {error}") from error
    if len(records) > max_rows:
        raise QueryError(f"The query gives more than {max_rows:,} rows. Add a LIMIT.")
    return [_plain(dict(record)) for record in records]


def _as_typed(message: str) -> str:
    """`message` with its position counted from the user's first line, not from our EXPLAIN."""
    return re.sub(
        r"\(line (\d+), column (\d+) \(offset: \d+\)\)",
        lambda place: f"(line {max(int(place[1]) - 1, 1)}, column {place[2]})",
        message,
    )


def _check(summary: ResultSummary) -> None:
    pending = [summary.plan] if summary.plan else []
    while pending:
        step = pending.pop()
        pending.extend(step.get("children", ()))
        operator = step["operatorType"].partition("@")[0]
        if operator == "LoadCSV":
            raise QueryError("Queries are read-only: LOAD CSV is not allowed.")
        if operator == "ProcedureCall":
            name = step["args"].get("Details", "").partition("(")[0]
            if name not in _PROCEDURES:
                allowed = ", ".join(sorted(_PROCEDURES))
                raise QueryError(f"Queries are read-only: they may call {allowed}, not {name}.")
        if operator.startswith(_COMMANDS) and operator not in _LISTINGS:
            raise QueryError("Queries are read-only: administration commands are not allowed.")
    if summary.query_type != "r" or not summary.plan or summary.database == "system":
        raise QueryError("Queries are read-only: this one would change or administer the database.")


def _plain(value: Any) -> Any:
    """`value` in types that strict JSON has."""
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Node():
            return {"labels": sorted(value.labels), "properties": _plain(dict(value))}
        case Relationship():
            return {"type": value.type, "properties": _plain(dict(value))}
        case Path():
            return {"nodes": _plain(value.nodes), "relationships": _plain(value.relationships)}
        case Point():
            return {"srid": value.srid, "coordinates": _plain(list(value))}
        case Duration():
            return value.iso_format()
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple() | bytes() | bytearray():
            return [_plain(item) for item in value]
    # Dates and times print as ISO 8601.
    return str(value)
