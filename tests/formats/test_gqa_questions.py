import json

import pytest

from scenetrace.errors import InputError
from scenetrace.formats.gqa_questions import read_questions, write_questions
from scenetrace.records.program import Instruction, Operation
from scenetrace.records.question import Question

PROGRAM = (Instruction(Operation.SELECT, "cup"), Instruction(Operation.QUERY, kind="color"))
ENTRY = {"types": {"detailed": "count"}, "imageId": 7, "question": "How many?", "answer": 2}


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "questions.json"
        path.write_text(text, "utf-8")
        return list(read_questions(path))

    return read


@pytest.mark.parametrize("name", ["questions.json", "questions.json.gz"])
def test_written_questions_read_back_equal(tmp_path, name):
    questions = [
        Question("01", "7", 'Is the "café" cup red?', "red", "It is.", "q", PROGRAM, (("1",), ())),
        Question("02", "7", "Unlabelled?", program=PROGRAM),
        Question("03", "7", "Names nothing?", program=PROGRAM, step_objects=((), ())),
        Question("04", "8", ""),
    ]
    write_questions(tmp_path / name, iter(questions))
    assert list(read_questions(tmp_path / name)) == questions
    write_questions(tmp_path / name, [])
    assert list(read_questions(tmp_path / name)) == []


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"a": ENTRY, "2": ENTRY}, indent=1),
        "\ufeff" + json.dumps([ENTRY | {"questionId": "a"}, ENTRY]),
        json.dumps(ENTRY | {"question_id": "a"}) + "\r\n\r\n" + json.dumps(ENTRY) + "\r\n",
        json.dumps({"id": "a"} | ENTRY) + "\n" + json.dumps(ENTRY),
    ],
    ids=["gqa", "list", "lines", "lines with the id first"],
)
def test_layouts(read, text):
    assert read(text) == [Question(id, "7", "How many?", "2", type="count") for id in "a2"]


def test_gqa_programs_are_converted_where_they_can_be(read):
    select = {"operation": "select", "argument": "cup (1)", "dependencies": []}
    entries = [
        {
            "imageId": "7",
            "question": "What color is the cup?",
            "semantic": [select, {"operation": last, "argument": "color", "dependencies": [0]}],
        }
        for last in ("query", "juggle")
    ]
    known, unknown = read(json.dumps(entries))
    assert (known.program, known.step_objects) == (PROGRAM, (("1",), ()))
    assert (unknown.program, unknown.step_objects) == (None, ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"q": {"question": "Why?"}}', "question 'q': \"imageId\" is missing"),
        ('{"1": {"objects": {}}}', "question '1': \"question\" is missing"),
        ('["Why?"]', "question 1: it must be a JSON object"),
        (json.dumps([ENTRY | {"program": [{"operation": "fly"}]}]), "'fly' is not an operation"),
        (json.dumps([ENTRY])[:-9], "is truncated"),
        (json.dumps(ENTRY) + "\n" + json.dumps(ENTRY)[:-9], "is truncated"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"questions\.json.*{message}"):
        read(text)


def test_real_questions(shared_data):
    questions = list(read_questions(shared_data / "gqa" / "photo_dev_questions.json.gz"))
    assert len(questions) == 479
    assert all(question.answer and question.type for question in questions)
