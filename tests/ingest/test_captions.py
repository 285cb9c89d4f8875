import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scenetrace.cli import main
from scenetrace.errors import InputError
from scenetrace.ingest import captions
from scenetrace.ingest.captions import ingest_captions
from scenetrace.ingest.scenes import ingest_scenes
from scenetrace.models.captions import with_terms


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def kitchen(*texts):
    return {"k": {"objects": {"1": {"name": "mug"}}, "captions": texts}}


def statuses(summary):
    return summary.new, summary.changed, summary.unchanged


def test_captions_join_a_scene_or_make_one(store, saved):
    ingest_scenes(store, saved("scenes.json", kitchen("A red mug.")))
    table = saved("c.csv", "k,A mug on a table.\nyard,Two dogs.\nk,A red mug.\nyard,Two dogs.\n")
    assert statuses(ingest_captions(store, table)) == (1, 1, 0)
    assert statuses(ingest_captions(store, table)) == (0, 0, 2)
    scenes = list(store.current_scenes())
    assert [(s.id, len(s.objects), s.captions) for s in scenes] == [
        ("k", 1, ("A red mug.", "A mug on a table.")),
        ("yard", 0, ("Two dogs.",)),
    ]
    assert scenes == list(with_terms(scenes))
    assert [(t.id, t.captions) for t in scenes[0].terms] == [
        ("object:mug", (0, 1)),
        ("attribute:red", (0,)),
        ("object:table", (1,)),
    ]


def test_a_scene_file_replaces_only_its_own_captions(store, saved):
    ingest_captions(store, saved("c.csv", "k,a lid\n"))
    assert statuses(ingest_scenes(store, saved("s.json", kitchen("a mug")))) == (0, 1, 0)
    assert statuses(ingest_scenes(store, saved("s.json", kitchen("a mug")))) == (0, 0, 1)
    ingest_scenes(store, saved("s.json", kitchen("a cup")))
    (scene,) = store.current_scenes()
    assert scene.captions == ("a cup", "a lid")
    assert [term.name for term in scene.terms] == ["cup", "lid"]


def test_scattered_captions_make_one_version(store, saved, monkeypatch):
    monkeypatch.setattr(captions, "BATCH_CAPTIONS", 1)
    ingest_captions(store, saved("c.csv", "a,a cup\nb,a dog\na,a bus\n"))
    assert store.cypher("MATCH (s:Scene) RETURN collect(s.version) AS v") == [{"v": [1, 1]}]
    assert next(store.current_scenes()).captions == ("a cup", "a bus")


def test_simultaneous_loaders_lose_nothing(store, saved):
    texts = ["a cup", "a dog", "a bus", "a hat"]
    paths = [saved(f"{i}.csv", f"k,{text}\n") for i, text in enumerate(texts)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: ingest_captions(store, path), paths))
    (scene,) = store.current_scenes()
    assert sorted(scene.captions) == sorted(texts)
    assert len(scene.terms) == 4


def test_a_bad_file_loads_nothing(store, saved):
    with pytest.raises(InputError, match="line 2.*Nothing was loaded"):
        ingest_captions(store, saved("c.csv", "k,a cup\nk,a cup, a lid\n"))
    assert list(store.current_scenes()) == []


def test_the_limit_counts_stored_captions(store, saved, monkeypatch):
    monkeypatch.setattr(captions, "MAX_CAPTIONS", 1)
    ingest_captions(store, saved("c.csv", "k,a cup\n"))
    with pytest.raises(InputError, match="'k' would be over the limit"):
        ingest_captions(store, saved("c.csv", "k,a lid\n"))


def test_command(store, saved, capsys):
    store.settle_starter()
    path = saved("c.json", {"annotations": [{"image_id": 5, "caption": '<b>it\'s</b> 猫 \\ "x"'}]})
    with pytest.raises(SystemExit) as stopped:
        main(["ingest", "captions", str(path)])
    assert stopped.value.code == 0
    assert capsys.readouterr().out.endswith("(1 new, 0 changed, 0 unchanged)\n  1 caption\n")
    assert next(store.current_scenes()).captions == ('<b>it\'s</b> 猫 \\ "x"',)
