"""Captions: COCO's JSON, Visual Genome's region descriptions, or a table of scene and caption."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import ijson

from scenetrace.errors import InputError
from scenetrace.formats.files import StrPath, open_bytes, read_lines
from scenetrace.formats.gqa_scenes import MAX_CAPTION
from scenetrace.formats.json_stream import as_entry, as_id, as_list, as_text, open_json
from scenetrace.formats.names import shown
from scenetrace.formats.report import LoggedReport, Report
from scenetrace.formats.triples import (
    HEADER_SEARCH,
    Line,
    note_titles,
    table_cells,
    table_heading,
    table_rows,
)

_DELIMITERS = "\t;,"
# In order of preference: beside "image_id", a column called "id" numbers the captions.
_SCENE_HEADINGS = ("sceneid", "imageid", "scene", "image", "id")
_CAPTION_HEADINGS = ("caption", "captions", "phrase", "description", "text", "sentence")
_EXPECTED = (
    "Expected COCO captions, Visual Genome region descriptions, or a table with the columns "
    "scene_id and caption"
)


class Caption(NamedTuple):
    scene_id: str
    text: str


class _Layout(NamedTuple):
    """`start` is how many lines come before the captions. `scene` and `text` are columns."""

    delimiter: str
    start: int = 0
    scene: int = 0
    text: int = 1
    header: Sequence[str] = ()


def read_captions(
    path: StrPath, *, encoding: str = "utf-8", report: Report | None = None
) -> Iterator[Caption]:
    """Stream the captions of a plain or gzipped file. `encoding` applies to tables."""
    report = report or LoggedReport()
    found = False
    for place, scene_id, text in (
        _json_rows(path, report) if _is_json(path) else _table_rows(path, encoding, report)
    ):
        found = True
        try:
            caption = Caption(
                as_id(scene_id, "the scene's id"), as_text(text, "the caption").strip()
            )
            if len(caption.text) > MAX_CAPTION:
                raise InputError(f"the caption is over {MAX_CAPTION:,} characters long")
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}.") from error
        if caption.text:
            yield caption
        else:
            report.skipped["empty caption"] += 1
            report.warn(f"{place}: scene {shown(caption.scene_id)} has an empty caption")
    if not found:
        raise InputError(f"{path} has no captions. {_EXPECTED}.")


def _is_json(path: StrPath) -> bool:
    named = str(path).lower().endswith((".json", ".json.gz"))
    # Looking at the start of a pipe would use it up.
    if named or not Path(path).is_file():
        return named
    with open_bytes(path) as stream:
        start = stream.peek(1).removeprefix(codecs.BOM_UTF8)
    return start.lstrip(b" \t\r\n\0\xff\xfe").startswith((b"{", b"["))


def _json_rows(path: StrPath, report: Report) -> Iterator[tuple[str, object, object]]:
    with open_json(path, report.advance) as (stream, start):
        prefix = "item" if start.startswith(b"[") else "annotations.item"
        for number, value in enumerate(ijson.items(stream, prefix, use_float=True), 1):
            entry = as_entry(value, f"{path}: entry {number}")
            if "regions" in entry:
                image = entry.get("image_id", entry.get("id"))
                for index, item in enumerate(as_list(entry["regions"]), 1):
                    place = f"entry {number}, region {index}"
                    region = as_entry(item, f"{path}: {place}")
                    yield place, region.get("image_id", image), region.get("phrase")
            elif "caption" in entry:
                yield f"entry {number}", entry.get("image_id"), entry["caption"]
            else:
                raise InputError(
                    f'{path}, entry {number}: it has no "caption" or "regions". {_EXPECTED}.'
                )


def _table_rows(
    path: StrPath, encoding: str, report: Report
) -> Iterator[tuple[str, object, object]]:
    lines = read_lines(path, encoding, report.advance)
    top = list(islice(lines, HEADER_SEARCH))
    layout = _with_header(top, path, report) or _without_header(top, path, report)
    width = len(layout.header) or 2
    for number, cells in table_rows(chain(top[layout.start :], lines), layout.delimiter, str(path)):
        if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if cells == layout.header:
            report.skipped["repeated header"] += 1
        elif any(cells[width:]):
            fix = (
                "Take the tab out of the caption"
                if layout.delimiter == "\t"
                else f"Put a caption that holds {shown(layout.delimiter)} in quotation marks"
            )
            raise InputError(
                f"{path}, line {number}: more than {width} cells. {fix}, or name every column in "
                "a header."
            )
        elif len(cells) <= max(layout.scene, layout.text):
            raise InputError(
                f"{path}, line {number}: expected a scene's id and a caption, with "
                f"{shown(layout.delimiter)} between the cells."
            )
        else:
            yield f"line {number}", cells[layout.scene], cells[layout.text]


def _with_header(top: Sequence[Line], path: StrPath, report: Report) -> _Layout | None:
    for index, line in enumerate(top):
        for delimiter in _DELIMITERS:
            cells = table_cells(line, delimiter)
            headings = [table_heading(cell) for cell in cells]
            scene, text = (
                next((name for name in names if name in headings), None)
                for names in (_SCENE_HEADINGS, _CAPTION_HEADINGS)
            )
            if not (scene and text):
                continue
            for name in (scene, text):
                if headings.count(name) > 1:
                    raise InputError(f"{path}, line {line[0]}: two columns are called {name!r}.")
            note_titles(top[:index], report)
            if unused := [c for c in cells if c and table_heading(c) not in (scene, text)]:
                report.warn(f"columns not loaded: {', '.join(map(shown, unused))}")
            columns = headings.index(scene), headings.index(text)
            return _Layout(delimiter, index + 1, *columns, cells)
    return None


def _without_header(top: Sequence[Line], path: StrPath, report: Report) -> _Layout:
    def rows(delimiter: str) -> list[tuple[int, list[str]]]:
        split = ((line[0], table_cells(line, delimiter)) for line in top)
        return [(number, cells) for number, cells in split if len(cells) > 1 and all(cells[:2])]

    def fit(delimiter: str) -> tuple[int, int]:
        # A caption may hold the other separators, but the true one comes first.
        return len(rows(delimiter)), -sum(len(cells[0]) for _, cells in rows(delimiter))

    delimiter = max(_DELIMITERS, key=fit)
    found = rows(delimiter)
    if not found or found[0][1][0].startswith(("{", "[")):
        piped = " JSON must come from a file, not a pipe." if found else ""
        raise InputError(f"{path} has no captions. {_EXPECTED}.{piped}")
    number, (scene, text, *_) = found[0]
    spaces = [sum(cells[column].count(" ") for _, cells in found) for column in (0, 1)]
    if spaces[0] > spaces[1]:
        raise InputError(
            f"{path}: the captions are not in the second column. "
            "Add a header that names the columns scene_id and caption."
        )
    if " " not in text:
        report.warn(
            f"line {number}: {shown(text)} was taken for a caption of scene {shown(scene)}. "
            "If this is a header, name the columns scene_id and caption"
        )
    return _Layout(delimiter)
