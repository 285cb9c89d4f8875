import gzip
import json

import pytest

from scenetrace.errors import InputError
from scenetrace.formats.gqa_scenes import MAX_OBJECTS, MAX_RELATIONS, read_scenes, write_scenes
from scenetrace.formats.report import Report
from scenetrace.records.scene import Box, Relation, Scene, SceneObject

SCENE = Scene(
    "7",
    (
        SceneObject("2", "café cup", ("red",), Box(-5, 2, 0, 900.5), 0.5),
        SceneObject("10", "table"),
    ),
    (Relation("2", "on", "10", 0.75), Relation("10", "near", "10")),
    640,
    480,
    "indoors",
    "clear",
    ("A cup.",),
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "scenes.json"
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_scenes(path, **options))

    return read


def one(**fields):
    return {"s": {"objects": {"1": {"name": "cup", **fields}}}}


@pytest.mark.parametrize("name", ["scenes.json", "scenes.json.gz"])
def test_written_scenes_read_back_equal(tmp_path, name):
    write_scenes(tmp_path / name, iter([SCENE, Scene("empty")]))
    assert list(read_scenes(tmp_path / name)) == [SCENE, Scene("empty")]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def scenes():
        yield Scene("other")
        raise InputError("stop")

    path = tmp_path / "scenes.json"
    write_scenes(path, [SCENE])
    with pytest.raises(InputError, match="stop"):
        write_scenes(path, scenes())
    assert list(read_scenes(path)) == [SCENE]
    assert list(tmp_path.iterdir()) == [path]


def test_an_untidy_file_gives_the_same_scene(read):
    cup = {
        "name": " Café_Cup\0",
        "attributes": ["Red", "red", ""],
        "x": "-5", "y": 2, "w": 0, "h": 900.5, "score": 0.5,
        "relations": [
            {"name": "On", "object": 10, "score": 0.25},
            {"name": "on", "object": "10", "score": 0.75},
        ],
    }  # fmt: skip
    table = {"name": "table", "attributes": None, "relations": {"name": "near", "object": 10.0}}
    scene = {"objects": {10: table, 2: cup}, "width": 640, "height": "480", "captions": "A cup."}
    text = json.dumps({7: scene | {"location": "Indoors", "weather": "clear"}}, indent=2)
    assert read("\ufeff" + text.replace("\n", "\r\n")) == [SCENE]


def test_bare_scenes(read):
    assert read({"1": {"objects": {}}}) == [Scene("1")]
    assert read(one()) == [Scene("s", (SceneObject("1", "cup"),))]


def test_a_dangling_relation_is_reported(read, caplog):
    content = one(relations=[{"name": "on", "object": 9}])
    message = "scene 's': object '1' is 'on' object '9', which does not exist"
    report = Report()
    assert read(content, report=report)[0].relations == ()
    assert (report.warnings, report.skipped) == ([message], {"relation to a missing object": 1})
    read(content)
    assert caplog.messages == [message]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,IsA,b", "not a JSON object"),
        ([{"objects": []}], "is a JSON list"),
        ({"1": {"question": "Why?"}}, "scene '1': it has no \"objects\""),
        ({"1": {"objects": [{"name": "cup"}]}}, "must be a JSON object"),
        ({"1": {"objects": {}, "relations": [["1", "on", "2"]]}}, "relations belong in"),
        (one(name=None), "scene 's': object '1': \"name\" is missing"),
        (one(x=1), "a box needs all of x, y, w and h"),
        (one(x="NaN"), "x must be a number"),
        (one(score=87), "score must be from 0 to 1"),
        (one(attributes={"color": "red"}), "an attribute must be text"),
        (one(relations=[{"name": "on"}]), '"object" is missing'),
        ('{"s": {"objects": {"1": {"name": "a"}, "1": {"name": "b"}}}}', "two objects have the id"),
        ('{"s": {"objects": {}}, "s": {"objects": {}}}', "two scenes have this id"),
        ('{"s": {"objects": {}}, "t": {"obj', "is truncated"),
        ('{"s": {"objects": {"1": {"name": "café"}}}}'.encode("cp1252"), "UTF-8"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (gzip.compress(json.dumps(one()).encode())[:-12], "is truncated"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"scenes\.json.*{message}"):
        read(content)


def test_size_limits(read):
    with pytest.raises(InputError, match="limit of 1,000 objects"):
        read({"s": {"objects": {i: {"name": "cup"} for i in range(MAX_OBJECTS + 1)}}})
    with pytest.raises(InputError, match="limit of 20,000 relations"):
        read(one(relations=[{"name": f"r{i}", "object": 1} for i in range(MAX_RELATIONS + 1)]))


def test_real_scenes(shared_data):
    assert len(list(read_scenes(shared_data / "gqa" / "photo_dev_scenes.json.gz"))) == 83
    scenes = list(read_scenes(shared_data / "fvqa" / "scenes.json.gz"))
    assert len(scenes) == 2190
    assert scenes[0].captions
    assert not any(item.box for scene in scenes for item in scene.objects)
