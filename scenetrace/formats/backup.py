"""A backup: one zip file with a manifest, the graph as JSON Lines, and the photos."""

import base64
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scenetrace.errors import InputError
from scenetrace.formats.archive import ATTRIBUTION
from scenetrace.formats.files import StrPath, replacing
from scenetrace.records.element import Element, Link

FORMAT = 1

_MANIFEST, _GRAPH = "manifest.json", "graph.jsonl"
_PHOTO = re.compile(r"photos/([0-9a-f]{64})")


class Manifest(BaseModel):
    """`state` is that of the store, with its schema `version`."""

    format: int = FORMAT
    created_at: datetime
    state: dict[str, int | bool]
    nodes: int = 0
    relationships: int = 0
    photos: int = 0
    missing_photos: list[str] = []
    attribution: str = ATTRIBUTION


def write_backup(
    path: StrPath, state: dict[str, Any], elements: Iterable[Element], photo: Callable[[str], Path]
) -> Manifest:
    """`photo` gives the file of a scene's photo. `path` appears only once it is complete."""
    manifest, wanted = Manifest(created_at=datetime.now(UTC), state=state), set()
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        with archive.open(_GRAPH, "w", force_zip64=True) as graph:
            for element in elements:
                graph.write(json.dumps(element, default=_tagged).encode() + b"\n")
                manifest.nodes += 1
                manifest.relationships += len(element.links)
                if "Scene" in element.labels and "photo" in element.properties:
                    wanted.add(element.properties["photo"])
        for sha256 in sorted(wanted):
            if photo(sha256).is_file():
                archive.write(photo(sha256), f"photos/{sha256}", zipfile.ZIP_STORED)
                manifest.photos += 1
            else:
                manifest.missing_photos.append(sha256)
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _tagged(value: object) -> dict[str, str]:
    """No property is a map, so a map can stand for a value that JSON lacks."""
    if isinstance(value, datetime):
        return {"$time": value.isoformat()}
    if isinstance(value, bytes | bytearray):
        return {"$bytes": base64.b64encode(value).decode()}
    raise InputError(f"A backup cannot hold {value!r}, which another program put on our nodes.")


def _untagged(entry: dict[str, Any]) -> object:
    if "$time" in entry:
        return datetime.fromisoformat(entry["$time"])
    return base64.b64decode(entry["$bytes"]) if "$bytes" in entry else entry


class Backup:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.manifest = Manifest.model_validate_json(archive.read(_MANIFEST))

    def elements(self) -> Iterator[Element]:
        with self._archive.open(_GRAPH) as graph:
            for line in graph:
                key, labels, properties, links = json.loads(line, object_hook=_untagged)
                yield Element(key, labels, properties, [Link(*link) for link in links])

    def photos(self) -> Iterator[tuple[str, bytes]]:
        for name in self._archive.namelist():
            if match := _PHOTO.fullmatch(name):
                yield match[1], self._archive.read(name)


@contextmanager
def open_backup(path: StrPath, schema: int) -> Iterator[Backup]:
    """Reads all of it first, so that a damaged one is refused before anything is replaced."""
    try:
        archive = zipfile.ZipFile(path)
        backup = Backup(archive)
        manifest = backup.manifest
        if manifest.format > FORMAT or manifest.state["version"] > schema:
            raise InputError(f"{path} was written by a newer scenetrace. Upgrade scenetrace.")
        counts = sum(1 for _ in backup.elements()), sum(1 for _ in backup.photos())
        if counts != (manifest.nodes, manifest.photos):
            raise ValueError("it does not hold what its manifest lists")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a backup, or is truncated or damaged.") from error
    with archive:
        yield backup
