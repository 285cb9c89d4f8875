"""Loading scene graphs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from scenetrace.formats.files import StrPath
from scenetrace.formats.gqa_scenes import read_scenes
from scenetrace.graphstore import Store
from scenetrace.graphstore.scenes import Stored
from scenetrace.ingest.batches import batches
from scenetrace.ingest.captions import parsed
from scenetrace.ingest.progress import watched
from scenetrace.ingest.summary import SceneSummary
from scenetrace.records.scene import Scene

BATCH_ROWS = 5000


def ingest_scenes(store: Store, path: StrPath) -> SceneSummary:
    """Load a file of scene graphs. A scene that differs from the stored one is a new version."""
    summary = SceneSummary(file=str(path))
    with summary.added_to_errors(), watched("scenes", path) as report:
        for batch in batches(read_scenes(path, report=report), BATCH_ROWS, _rows):
            writes = store.update_scenes([scene.id for scene in batch], partial(_replaced, batch))
            statuses = [written.status for written in writes]
            summary.scenes += len(batch)
            summary.new += statuses.count("new")
            summary.changed += statuses.count("changed")
            summary.unchanged += statuses.count("unchanged")
            summary.objects += sum(len(scene.objects) for scene in batch)
            summary.relations += sum(len(scene.relations) for scene in batch)
            summary.captions += sum(len(scene.captions) for scene in batch)
            summary.skipped, summary.warnings = dict(report.skipped), report.warnings
    return summary


def _replaced(batch: Sequence[Scene], current: Mapping[str, Stored]) -> list[Stored]:
    """A scene file says nothing about captions that were loaded from another, so they stay."""
    drafts = []
    for scene in batch:
        old, added = current.get(scene.id, Stored(scene))
        kept = tuple(text for text in old.captions if text in added and text not in scene.captions)
        drafts.append(Stored(replace(scene, captions=scene.captions + kept), added))
    return parsed(drafts, current)


def _rows(scene: Scene) -> int:
    # A caption brings about four terms and relations.
    return 1 + len(scene.objects) + len(scene.relations) + 5 * len(scene.captions)
