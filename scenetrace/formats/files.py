"""Opening plain or gzipped files, with errors that name the file."""

import codecs
import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from scenetrace.errors import InputError

MAX_LINE = 1_000_000

StrPath = str | os.PathLike[str]

_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


class _Counted(io.RawIOBase):
    """Counts bytes as they pass, since a pipe cannot tell its position."""

    def __init__(self, source: io.BufferedIOBase, advance: Callable[[int], None] | None) -> None:
        self._source, self._advance = source, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._source.readinto1(buffer)
        if self._advance:
            self._advance(count)
        return count


@contextmanager
def open_bytes(
    path: StrPath, advance: Callable[[int], None] | None = None
) -> Iterator[io.BufferedReader]:
    """The file's content, unpacked if it is gzipped."""
    try:
        with Path(path).open("rb") as file:
            stream: io.BufferedReader = io.BufferedReader(_Counted(file, advance))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(_Counted(gzip.GzipFile(fileobj=stream), None))
            if stream.peek(4).startswith(b"PK\x03\x04"):
                raise InputError(
                    f"{path} is a zip archive or a spreadsheet. Unpack it, or save it as CSV."
                )
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def read_lines(
    path: StrPath, encoding: str = "utf-8", advance: Callable[[int], None] | None = None
) -> Iterator[tuple[int, str]]:
    """Each line with its number. Any line ending reads as a newline."""
    with open_bytes(path, advance) as stream:
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            # Bad bytes pass through as surrogates, so that the error can name their line.
            text = io.TextIOWrapper(stream, codec, errors="surrogateescape")
        except LookupError as error:
            raise InputError(f"{encoding!r} is not a text encoding.") from error
        number = 0
        try:
            while line := text.readline(MAX_LINE):
                number += 1
                if ("\0" in line or not line.isascii()) and _NOT_TEXT.search(line):
                    raise _not_text(path, number, encoding)
                if len(line) == MAX_LINE:
                    raise InputError(f"{path}, line {number}: over {MAX_LINE:,} characters long.")
                yield number, line
        except UnicodeError as error:
            raise _not_text(path, number + 1, encoding) from error


def _not_text(path: StrPath, number: int, encoding: str) -> InputError:
    return InputError(
        f"{path}, line {number}: not {encoding} text. "
        "Name the file's encoding with --encoding, such as cp1252 or utf-16."
    )


@contextmanager
def create_text(path: StrPath) -> Iterator[TextIO]:
    """A UTF-8 file, gzipped if its name ends in .gz, that replaces `path` only once complete."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        with (
            gzip.open(draft, "wt", 6, encoding="utf-8")
            if target.suffix == ".gz"
            else draft.open("w", encoding="utf-8")
        ) as text:
            yield text
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
