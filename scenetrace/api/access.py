"""Who may do what: tokens and their scopes."""

import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer

from scenetrace.errors import InputError

SCOPES = frozenset(("read", "ask", "cypher", "write"))
SHORTEST_SECRET = 16

_ENTRY = re.compile(r"([\w.@-]+):([a-z+]+):([!-~]+)", re.ASCII)
_BEARER = HTTPBearer(auto_error=False, description="A secret from SCENETRACE_TOKENS.")


@dataclass(frozen=True)
class Caller:
    """`name` signs the caller's edits. It is None on a server without tokens."""

    name: str | None = None
    scopes: frozenset[str] = SCOPES
    secret: str = field(default="", repr=False)


def parse_tokens(text: str) -> list[Caller]:
    """Entries of NAME:SCOPE+SCOPE:SECRET, between spaces or commas."""
    callers = []
    for number, entry in enumerate(text.replace(",", " ").split(), 1):
        match = _ENTRY.fullmatch(entry)
        if (
            not match
            or not SCOPES.issuperset(match[2].split("+"))
            or len(match[3]) < SHORTEST_SECRET
        ):
            raise InputError(
                f"Entry {number} of SCENETRACE_TOKENS must be NAME:SCOPES:SECRET. SCOPES are any "
                f"of read+ask+cypher+write, and SECRET has at least {SHORTEST_SECRET} characters."
            )
        callers.append(Caller(match[1], frozenset(match[2].split("+")), match[3]))
    if len({caller.secret for caller in callers}) < len(callers):
        raise InputError("Two entries of SCENETRACE_TOKENS have the same secret.")
    return callers


def identify(callers: Sequence[Caller], authorization: str) -> Caller | None:
    scheme, _, secret = authorization.partition(" ")
    given = secret.strip().encode() if scheme.lower() == "bearer" else b""
    found = [caller for caller in callers if hmac.compare_digest(caller.secret.encode(), given)]
    return found[0] if found else None


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _needs(scope: str) -> Any:
    async def caller(request: Request, _: Annotated[object, Security(_BEARER)]) -> Caller:
        found: Caller = request.state.caller
        if scope not in found.scopes:
            raise HTTPException(403, f"This needs a token with the scope {scope}.")
        return found

    return Depends(caller)


READ, ASK, CYPHER, WRITE = map(_needs, ("read", "ask", "cypher", "write"))
Asker = Annotated[Caller, ASK]
Writer = Annotated[Caller, WRITE]
