"""`scenetrace db`."""

import shlex
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

import scenetrace
from scenetrace.cli.output import Json, say, say_json
from scenetrace.errors import InputError

if TYPE_CHECKING:
    from scenetrace.graphstore import ServerStatus, Settings

app = typer.Typer(help="Run the private Neo4j.", no_args_is_help=True)


@app.command()
def start(as_json: Json = False) -> None:
    """Start the private Neo4j. Other commands do so when they need it."""
    from scenetrace.graphstore import LocalServer, Settings

    settings = Settings()
    if settings.uri:
        raise InputError("NEO4J_URI names another server. Unset it to use the private one.")
    # Opening lays down the schema and the starter knowledge, which a Bolt client will look for.
    scenetrace.open().close()
    _show_private(LocalServer(settings).status(), as_json)


@app.command()
def stop(as_json: Json = False) -> None:
    """Stop the private Neo4j. Its data stays."""
    from scenetrace.graphstore import LocalServer

    stopped = LocalServer().stop()
    if as_json:
        say_json({"running": False, "stopped": stopped})
    else:
        say("Stopped the private Neo4j." if stopped else "The private Neo4j is not running.")


@app.command()
def status(as_json: Json = False) -> None:
    """Show which database is in use, and how to connect to it."""
    from scenetrace.graphstore import LocalServer, Settings

    settings = Settings()
    if settings.uri:
        _show_other(settings, as_json)
    else:
        _show_private(LocalServer(settings).status(), as_json)


def _show_private(status: "ServerStatus", as_json: bool) -> None:
    if as_json:
        say_json({"private": True, **asdict(status)})
    elif status.running:
        password = f'"$(cat {shlex.quote(str(status.password_file))})"'
        say(
            f"The private Neo4j is running (process {status.pid}).",
            f"  Bolt:      {status.uri}",
            f"  User:      {status.username}",
            f"  Password:  in {status.password_file}",
            f"  Home:      {status.home}",
            "Connect with any Bolt client, such as:",
            f"  cypher-shell -a {status.uri} -u {status.username} -p {password}",
        )
    else:
        say(
            "The private Neo4j is not running. It starts with `scenetrace db start` or on use.",
            f"  Home:      {status.home}",
        )


def _show_other(settings: "Settings", as_json: bool) -> None:
    from scenetrace.graphstore.connection import Connection

    # An empty transaction proves address and password, and writes no schema to someone's server.
    with closing(Connection(settings)) as connection, connection.session() as session:
        session.begin_transaction().close()
    if as_json:
        say_json(
            {"private": False, "running": True, "uri": settings.uri, "username": settings.username}
        )
    else:
        say(
            "The Neo4j that NEO4J_URI names is running.",
            f"  Bolt:      {settings.uri}",
            f"  User:      {settings.username}",
        )
