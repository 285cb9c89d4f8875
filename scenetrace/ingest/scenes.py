"""Loading scene graphs."""

from scenetrace.formats.files import StrPath
from scenetrace.formats.gqa_scenes import read_scenes
from scenetrace.graphstore import Store
from scenetrace.ingest.batches import batches
from scenetrace.ingest.progress import watched
from scenetrace.ingest.summary import SceneSummary
from scenetrace.records.scene import Scene

BATCH_ROWS = 5000


def ingest_scenes(store: Store, path: StrPath) -> SceneSummary:
    """Load a file of scene graphs. A scene that differs from the stored one is a new version."""
    summary = SceneSummary(file=str(path))
    with summary.added_to_errors(), watched("scenes", path) as report:
        for batch in batches(read_scenes(path, report=report), BATCH_ROWS, _rows):
            statuses = [written.status for written in store.write_scenes(batch)]
            summary.scenes += len(batch)
            summary.new += statuses.count("new")
            summary.changed += statuses.count("changed")
            summary.unchanged += statuses.count("unchanged")
            summary.objects += sum(len(scene.objects) for scene in batch)
            summary.relations += sum(len(scene.relations) for scene in batch)
            summary.captions += sum(len(scene.captions) for scene in batch)
            summary.skipped, summary.warnings = dict(report.skipped), report.warnings
    return summary


def _rows(scene: Scene) -> int:
    return 1 + len(scene.objects) + len(scene.relations) + len(scene.captions)
