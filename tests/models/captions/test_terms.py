import subprocess
import sys

import pytest

from scenetrace.errors import InputError, ModelError
from scenetrace.formats import gqa_scenes
from scenetrace.formats.factual import read_factual
from scenetrace.models.captions import with_terms
from scenetrace.models.captions.parser import SHIPPED, CaptionParser
from scenetrace.models.captions.terms import MAX_CAPTION, merge_terms
from scenetrace.records.scene import Relation, Scene, Term
from scenetrace.training.captions.scores import score


def parse(*captions):
    (scene,) = with_terms([Scene("s", captions=captions)])
    return scene


def links(scene):
    return {(r.subject, r.predicate, r.object) for r in scene.term_relations}


def test_terms_merge_by_kind_and_name():
    scene = merge_terms(
        Scene("s", captions=("a", "b", "c")),
        [[("cup", "is", "orange"), ("orange", "in", "cup")], [], [("cup", "is", "orange"), ("x",)]],
    )
    assert scene.terms == (
        Term("cup", "object", (0, 2)),
        Term("orange", "attribute", (0, 2)),
        Term("orange", "object", (0,)),
        Term("x", "object", (2,)),
    )
    assert scene.term_relations == (
        Relation("object:cup", "is", "attribute:orange"),
        Relation("object:orange", "in", "object:cup"),
    )


@pytest.mark.parametrize(
    "caption",
    [
        "a tall man is holding the girl's umbrella",
        "\ufeffa\xa0tall man is holding the girl's um\xadbrella.\0",
        "A TALL MAN IS HOLDING THE GIRL'S UMBRELLA!",
        "  A tall man\nis holding the girl\u2019s umbrella . ",
        '"A tall man is holding the girl\'s umbrella."',
    ],
)
def test_ordinary_text(caption):
    assert links(parse(caption)) == {
        ("object:man", "is", "attribute:tall"),
        ("object:man", "hold", "object:umbrella"),
        ("object:girl", "have", "object:umbrella"),
    }


def test_several_sentences():
    assert links(parse("Two dogs on a sofa. The sofa is red.\nA forklift carrying a pallet")) == {
        ("object:dogs", "is", "attribute:2"),
        ("object:dogs", "on", "object:sofa"),
        ("object:sofa", "is", "attribute:red"),
        ("object:forklift", "carry", "object:pallet"),
    }


@pytest.mark.parametrize("caption", ["", " ", "...", "?! --", "x" * MAX_CAPTION])
def test_captions_that_name_nothing(caption):
    assert parse(caption) == Scene("s", captions=(caption,))


def test_the_limit_is_the_readers():
    assert MAX_CAPTION == gqa_scenes.MAX_CAPTION
    assert parse(("a cat on a mat and " * 200)[:MAX_CAPTION]).terms
    with pytest.raises(InputError, match="'s' has a caption of over 2,000 characters"):
        parse("x" * (MAX_CAPTION + 1))


def test_batched_equals_single():
    texts = ("a red bus", "birds flying over the sea", "", "a boy wearing a hat and a scarf")
    scenes = [Scene(str(i), captions=texts[i % 3 : i % 5]) for i in range(70)]
    assert list(with_terms(scenes)) == [next(with_terms([scene])) for scene in scenes]


def test_no_captions_need_no_spacy():
    code = (
        "import sys; from scenetrace.models.captions import with_terms;"
        "from scenetrace.records.scene import Scene;"
        "assert list(with_terms([Scene('s')])) == [Scene('s')];"
        "assert not {'spacy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_folder_that_is_no_pipeline(tmp_path):
    with pytest.raises(ModelError, match="Cannot load a caption parser"):
        CaptionParser.load(tmp_path)


def test_the_shipped_pipeline_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 8e6


def test_factual_dev(shared_data):
    rows = list(read_factual(shared_data / "factual" / "dev.csv.gz"))
    assert score(rows, CaptionParser.load().parse([row.caption for row in rows])).exact >= 0.7
