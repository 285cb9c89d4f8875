import json

import pytest

from scenetrace.errors import InputError
from scenetrace.ingest.scenes import ingest_scenes

SCENES = {
    "1": {"objects": {}},
    "2": {
        "width": 10,
        "height": 10,
        "captions": ["A cup."],
        "objects": {
            "1": {"name": "cup", "x": -5, "y": 20, "w": 0, "h": 0},
            "2": {
                "name": "lid",
                "relations": [{"name": "on", "object": 1}, {"name": "on", "object": 9}],
            },
        },
    },
    "3": {"objects": {"1": {"name": "dog"}}},
}


def test_summary(store, tmp_path):
    path = tmp_path / "scenes.json"
    path.write_text(json.dumps(SCENES))
    first = ingest_scenes(store, path)
    assert (first.new, first.objects, first.relations, first.captions) == (3, 3, 1, 1)
    assert first.warnings == ["scene '2': object '2' is 'on' object '9', which does not exist"]

    path.write_text(json.dumps(SCENES).replace("dog", "cat"))
    second = ingest_scenes(store, path)
    assert (second.scenes, second.new, second.changed, second.unchanged) == (3, 0, 1, 2)


def test_a_rerun_completes_a_truncated_load(store, tmp_path):
    path = tmp_path / "scenes.json"
    path.write_text(json.dumps(SCENES)[:-10])
    with pytest.raises(InputError, match=r"scenes\.json is truncated.* 2 scenes loaded before"):
        ingest_scenes(store, path)
    path.write_text(json.dumps(SCENES))
    summary = ingest_scenes(store, path)
    assert (summary.new, summary.unchanged) == (1, 2)
