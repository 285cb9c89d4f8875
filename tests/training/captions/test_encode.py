import json
import re

import pytest
import typer
from typer.testing import CliRunner

from scenetrace.cli.train_captions import captions
from scenetrace.errors import InputError
from scenetrace.formats.factual import ParsedCaption
from scenetrace.models.captions.tree import read_tuples
from scenetrace.training.captions.align import Affinity
from scenetrace.training.captions.encode import encode, learn_tables
from scenetrace.training.captions.scores import Scores, score

CASES = {
    "a kiln": "kiln",
    "two otters dozing on a log raft": "otters,is,2; otters,doze on,log raft",
    "the raft is covered with moss": "moss,cover,raft",
    "moss on the otter 's chin": "moss,on,chin; otter,have,chin",
    "lid of a kiln": "kiln,have,lid",
    "kiln lid": "kiln,have,lid",
    "a potter wearing clogs and a tan apron": "potter,wear,clogs; potter,wear,apron; apron,is,tan",
    "a jug and a urn beneath a shelf": "jug,under,shelf; urn,under,shelf",
    "otters playing with a shell in a creek": "otters,play with,shell; otters,play in,creek",
    "a kiln beside a kiln": "kiln,beside,kiln",
    "the apron the potter is folding": "potter,fold,apron",
}


def tuples(text):
    return tuple(tuple(item.split(",")) for item in text.split("; "))


def tree(caption, graph):
    affinity = Affinity((text.split(), tuples(graph)) for text, graph in CASES.items())
    return encode([(word, True) for word in caption.split()], tuples(graph), affinity)


@pytest.mark.parametrize(("caption", "graph"), CASES.items())
def test_a_tree_gives_back_its_tuples(caption, graph):
    words = tree(caption, graph)
    assert set(read_tuples(words, learn_tables([words, words]))) == set(tuples(graph))


def test_labels():
    words = tree("moss on the otter 's chin", "moss,on,chin; otter,have,chin")
    assert [(word.head, word.label) for word in words] == [
        (0, "ROOT"), (5, "predicate"), (3, "unused"), (5, "subject"), (3, "predicate"),
        (0, "object"),
    ]  # fmt: skip


def test_a_name_that_the_caption_lacks():
    assert tree("a kiln", "kiln,on,workbench") is None


def test_scores():
    rows = [ParsedCaption("", (("a",), ("b",))), ParsedCaption("", (("c",), ("d",)))]
    assert score(rows, [[("b",), ("a",)], [("c",)]]) == Scores(2, 0.5, 1.0, 0.75, 6 / 7)


def run(*arguments):
    app = typer.Typer()
    app.command()(captions)
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_train_then_score(tmp_path):
    data, out = tmp_path / "data.csv", tmp_path / "run"
    rows = [f'{text},"({re.sub("; ", "), (", graph)})"\n' for text, graph in CASES.items()]
    data.write_text("caption,scene_graph\n" + "".join(rows) * 11)
    trained = run("--train", data, "--dev", data, "--out", out, "--epochs", 60)
    assert trained["exact"] > 0.5
    assert run("--score", data, "--pipeline", out) == trained
    with pytest.raises(InputError, match="not empty"):
        run("--train", data, "--dev", data, "--out", out)
    with pytest.raises(InputError, match="Give either"):
        run("--train", data)
