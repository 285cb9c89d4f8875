"""Visual Genome's objects, attributes, relationships, image_data and scene_graphs files.

Each gives a part of every scene, so they are read together.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ijson

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath, content_start
from scenetrace.formats.gqa_scenes import parse_scene
from scenetrace.formats.grouping import grouped
from scenetrace.formats.json_stream import Entry, as_entry, as_id, as_list, open_json
from scenetrace.formats.names import shown
from scenetrace.formats.report import Report
from scenetrace.records.scene import Scene

_PARTS = ("objects", "attributes", "relationships", "image_data", "scene_graphs")
_SIGNS = re.compile(rb'"(?:objects|attributes|relationships)"\s*:\s*\[|"(?:coco|flickr)_id"\s*:')


def is_visual_genome(path: StrPath) -> bool:
    start = content_start(path)
    return start.startswith(b"[") and bool(_SIGNS.search(start)) and b'"bbox"' not in start


def files_in(folder: Path) -> list[Path]:
    names = (f"{part}.json{ending}" for part in _PARTS for ending in ("", ".gz"))
    return [folder / name for name in names if (folder / name).is_file()]


def read_visual_genome(paths: Sequence[StrPath], report: Report) -> Iterator[Scene]:
    for image_id, parts in grouped(row for path in paths for row in _entries(path, report)):
        try:
            yield parse_scene(image_id, _as_gqa(image_id, parts, report), report)
        except InputError as error:
            files = ", ".join(map(str, paths))
            raise InputError(f"{files}, image {shown(image_id)}: {error}.") from error


def _entries(path: StrPath, report: Report) -> Iterator[tuple[str, object]]:
    with open_json(path, report.advance) as (stream, _):
        for number, value in enumerate(ijson.items(stream, "item", use_float=True), 1):
            place = f"{path}, entry {number}"
            entry = as_entry(value, place)
            try:
                yield as_id(entry.get("image_id", entry.get("id")), '"image_id"'), entry
            except InputError as error:
                raise InputError(f"{place}: {error}.") from error


def _listed(parts: Iterable[Entry], key: str) -> Iterator[Entry]:
    return (as_entry(each, f'an entry of "{key}"') for p in parts for each in as_list(p.get(key)))


def _as_gqa(image_id: str, parts: Sequence[Entry], report: Report) -> Entry:
    objects: dict[str, dict[str, Any]] = {}

    def note(entry: Entry) -> str:
        """An object may be described in several places, and named in only one."""
        id_ = as_id(entry.get("object_id", entry.get("id")), '"object_id"')
        known = objects.setdefault(id_, {"attributes": [], "relations": []})
        names = (*as_list(entry.get("names")), *as_list(entry.get("name")))
        given = {"name": next((n for n in names if str(n).strip()), None)}
        for key, value in (given | {side: entry.get(side) for side in "xywh"}).items():
            if known.get(key) is None:
                known[key] = value
        known["attributes"] += as_list(entry.get("attributes"))
        return id_

    def end(link: Entry, role: str) -> str:
        if role in link:
            return note(as_entry(link[role], f'"{role}"'))
        return note({"object_id": link.get(f"{role}_id")})

    for entry in (*_listed(parts, "objects"), *_listed(parts, "attributes")):
        note(as_entry(entry.get("attribute", entry), '"attribute"'))
    for link in _listed(parts, "relationships"):
        subject, other = end(link, "subject"), end(link, "object")
        if str(link.get("predicate") or "").strip():
            objects[subject]["relations"].append({"name": link["predicate"], "object": other})
        else:
            report.skipped["relation without a predicate"] += 1
    for id_ in [id_ for id_, entry in objects.items() if entry["name"] is None]:
        del objects[id_]
        report.skipped["object without a name"] += 1
        report.warn(f"scene {shown(image_id)}: object {shown(id_)} has no name, or does not exist")
    size = {key: part[key] for part in parts for key in ("width", "height") if key in part}
    return {**size, "objects": objects}
