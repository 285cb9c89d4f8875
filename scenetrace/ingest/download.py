"""Fetching ConceptNet's dump into the cache. A download that breaks off goes on from there."""

import gzip
import zlib
from pathlib import Path

import requests
from filelock import FileLock

from scenetrace.errors import InputError
from scenetrace.ingest.progress import progress_bar

NAME = "conceptnet-assertions-5.7.0.csv.gz"
URL = f"https://s3.amazonaws.com/conceptnet/downloads/2019/edges/{NAME}"
_ATTEMPTS = 3
_CHUNK = 1 << 16


def download_conceptnet(cache: Path, url: str | None = None) -> Path:
    """The dump appears under its name only once gzip's checksum has proved it whole."""
    path = cache / NAME
    part, tag = path.with_suffix(".part"), path.with_suffix(".etag")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _complete(url or URL, part, tag)
                tag.unlink(missing_ok=True)
                _verify(part)
                part.replace(path)
    except OSError as error:
        raise InputError(f"Cannot keep the download in {cache}: {error.strerror}.") from error
    return path


def _complete(url: str, part: Path, tag: Path) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            return _fetch(url, part, tag)
        except requests.RequestException as error:
            refused = error.response is not None
            if refused or attempt == _ATTEMPTS:
                # The library's own text is left out: it can hold a mirror's credentials.
                cause = type(error).__name__
                if error.response is not None:
                    cause = f"HTTP {error.response.status_code}"
                raise InputError(
                    f"Cannot download ConceptNet ({cause}). Run this again to go on from where "
                    "it stopped. SCENETRACE_CONCEPTNET_URL names a mirror."
                ) from error


def _fetch(url: str, part: Path, tag: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
    if have and tag.exists():
        headers["If-Range"] = tag.read_text()
    with requests.get(url, headers=headers, stream=True, timeout=(10, 60)) as response:
        if have and response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        if etag := response.headers.get("ETag"):
            tag.write_text(etag)
        resumed = response.status_code == requests.codes.partial_content
        size = int(response.headers.get("Content-Length", 0))
        with (
            part.open("ab" if resumed else "wb") as file,
            progress_bar("Downloading ConceptNet", size) as advance,
        ):
            for chunk in response.iter_content(_CHUNK):
                advance(file.write(chunk))


def _verify(part: Path) -> None:
    try:
        with gzip.open(part) as content:
            if not content.read(1):
                raise EOFError
            while content.read(16 * _CHUNK):
                pass
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        part.unlink()
        raise InputError("The download of ConceptNet is damaged and was discarded.") from error
