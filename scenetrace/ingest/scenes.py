"""Loading scene graphs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenetrace.formats.coco import LEAST_SCORE, is_coco, read_coco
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


def ingest_scenes(
    store: Store,
    path: StrPath,
    *,
    annotations: StrPath | None = None,
    min_score: float = LEAST_SCORE,
    weights: Path | None = None,
) -> SceneSummary:
    """Load a file of scene graphs. A scene that differs from the stored one is a new version."""
    summary = SceneSummary(file=str(path))
    with summary.added_to_errors(), watched("scenes", path) as report:
        if annotations or is_coco(path):
            boxes = read_coco(path, report, annotations=annotations, min_score=min_score)
            scenes = _related(boxes, weights)
        else:
            scenes = read_scenes(path, report=report)
        for batch in batches(scenes, BATCH_ROWS, _rows):
            writes = store.update_scenes([scene.id for scene in batch], partial(replaced, batch))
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


def _related(scenes: Iterator[Scene], weights: Path | None) -> Iterator[Scene]:
    from scenetrace.models.look.model import Look
    from scenetrace.models.look.relations import with_relations
    from scenetrace.models.weights import Models

    look = Models(weights).get(Look)
    return (with_relations(look.model, scene, look.version) for scene in scenes)


def replaced(batch: Sequence[Scene], current: Mapping[str, Stored]) -> list[Stored]:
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
