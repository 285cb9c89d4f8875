import json

import pytest

from scenetrace.cli.demo import DATA
from scenetrace.formats.gqa_questions import read_questions
from scenetrace.formats.gqa_scenes import read_scenes

QUESTIONS = {
    "q1": {
        "imageId": "demo-kitchen",
        "question": "What is on the plate?",
        "answer": "apple",
        "fullAnswer": "The apple is on the plate.",
        "types": {"detailed": "relS"},
        "semantic": [
            {"operation": "select", "argument": "plate (3)", "dependencies": []},
            {"operation": "relate", "argument": "_,on,s (4)", "dependencies": [0]},
            {"operation": "query", "argument": "name", "dependencies": [1]},
        ],
    },
    "q2": {"imageId": "demo-kitchen", "question": "What color is the mug?", "answer": "pink"},
}


@pytest.fixture
def loaded(store, run, tmp_path):
    (tmp_path / "questions.json").write_text(json.dumps(QUESTIONS))
    assert run("ingest", "starter")[0] == run("ingest", "scenes", DATA / "scenes.json")[0] == 0


def test_demo(store, run, monkeypatch):
    monkeypatch.delenv("SCENETRACE_STARTER")
    code, out, _ = run("demo", "--json")
    result = json.loads(out)
    assert code == 0
    answers = [answer["answer"] for answer in result["answers"]]
    assert answers[:3] + answers[4:] == ["wood", "cup", "yes", "2"]
    assert ("cup", "USED_FOR", "drinking") in [tuple(r.values())[3:] for r in result["rows"]]


def test_ask_prints_the_steps(loaded, run):
    code, out, _ = run("ask", "demo-kitchen", "What is on the plate?")
    assert (code, out.split()[:2]) == (0, ["Answer:", "apple"])
    assert "(apple)-[on]->(plate)" in out
    code, out, err = run("ask", "attic", "What is on the plate?")
    assert (code, out, err.count("\n"), "no scene 'attic'" in err) == (1, "", 1, True)


def test_a_batch_that_breaks_off_keeps_the_answers_before_the_break(loaded, run, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(QUESTIONS)[:-20])
    code, out, err = run("ask", "--batch", "cut.json", "--reasoner", "lrta", "--json")
    assert (code, "cut.json" in err) == (1, True)
    assert [json.loads(line)["question_id"] for line in out.splitlines()] == ["q1"]


def test_eval(loaded, run, tmp_path):
    studies = ("without-attributes", "reading-oracle", "faithfulness", "mask-attributes")
    options = ["--run", "trial", "--predictions", "out.json", *(f"--study={s}" for s in studies)]
    code, out, _ = run("eval", "questions.json", *options, "--json")
    report = json.loads(out)
    assert code == 0
    assert report["short_accuracy"] == {"value": 0.5, "of": 2}
    assert report["full_accuracy"] == report["by_type"]["relS"] == {"value": 1, "of": 1}
    assert report["step_grounding"] == {"value": 1, "of": 2}
    assert report["studies"]["reading-oracle"]["short_accuracy"] == {"value": 1, "of": 1}
    assert report["studies"]["faithfulness"]["without_cited_changed"] == {"value": 1, "of": 2}
    assert report["studies"]["faithfulness"]["without_others_changed"] == {"value": 0, "of": 2}
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"questionId": "q1", "prediction": "apple"},
        {"questionId": "q2", "prediction": "red"},
    ]
    query = (
        "MATCH (t:Trace) RETURN t.run, t.question_id, t.gold_answer, t.correct ORDER BY t.correct"
    )
    rows = [list(row.values()) for row in json.loads(run("cypher", query, "--json")[1])]
    assert rows == [["trial", "q2", "pink", False], ["trial", "q1", "apple", True]]
    assert "short_accuracy" in run("eval", "questions.json")[1]


def test_generating_from_the_store_equals_generating_from_files(loaded, run, tmp_path):
    generate = ("train", "generate", "--count", "50")
    assert run(*generate, "stored.json", "--from-store", "saved")[0] == 0
    saved = ("--scenes", "saved/scenes.json.gz", "--facts", "saved/facts.tsv.gz", "--no-starter")
    assert run(*generate, "files.json", *saved)[0] == 0
    stored, files = (
        list(read_questions(tmp_path / name)) for name in ("stored.json", "files.json")
    )
    assert (len(stored), stored) == (50, files)
    assert list(read_scenes(tmp_path / "saved/scenes.json.gz")) == list(
        read_scenes(DATA / "scenes.json")
    )
    assert run(*generate, "files.json", *saved)[0] == 1


def test_real_questions_reach_the_documented_accuracy(store, run, shared_data):
    assert run("ingest", "starter")[0] == 0
    assert run("ingest", "scenes", shared_data / "gqa/photo_dev_scenes.json.gz")[0] == 0
    for reasoner, least in (("auto", 0.85), ("lrta", 0.78)):
        questions = shared_data / "gqa/photo_dev_questions.json.gz"
        report = json.loads(run("eval", questions, "--reasoner", reasoner, "--json")[1])
        assert report["short_accuracy"]["value"] > least
