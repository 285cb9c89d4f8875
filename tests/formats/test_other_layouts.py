"""Workbooks, ConceptNet's API, Visual Genome, and the dump's fast path."""

import datetime
import gzip
import json
import random

import openpyxl
import pytest

from scenetrace.errors import InputError
from scenetrace.formats import conceptnet
from scenetrace.formats.csv_text import guarded, unguarded
from scenetrace.formats.facts import read_facts
from scenetrace.formats.gqa_questions import read_questions
from scenetrace.formats.gqa_scenes import read_scenes
from scenetrace.formats.report import Report
from scenetrace.records.fact import Fact


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Notes")
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    rows = [("Our facts",), (), ("Head", "Relation", "Tail", "Score", "Checked")]
    rows += [('5" Nail\n', "used for", 747, 1.5, datetime.date(2020, 1, 2)), ('"a"', "IsA", "b\tc")]
    report = Report()
    assert list(read_facts(workbook(tmp_path / "FACTS.XLSX", *rows), report=report)) == [
        Fact('5" nail', "USED_FOR", "747", 1.5),
        Fact('"a"', "IS_A", "b c"),
    ]
    assert "only the sheet 'Sheet' was read, not 'Notes'" in report.warnings


@pytest.mark.parametrize(
    ("cell", "message"),
    [(datetime.date(2020, 3, 1), "a date or an error"), ("#REF!", "#REF!"), ("=A1", "no tail")],
)
def test_a_cell_that_the_spreadsheet_changed(tmp_path, cell, message):
    path = workbook(tmp_path / "facts.xlsx", ("head", "relation", "tail"), ("a", "IsA", cell))
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        list(read_facts(path))


def test_a_truncated_workbook(tmp_path):
    path = workbook(tmp_path / "facts.xlsx", ("a", "IsA", "b"))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="not a whole xlsx"):
        list(read_facts(path))


def test_guarding_a_cell_can_be_reversed():
    rng = random.Random(0)
    for text in ("".join(rng.choices("'=+-@ \ta", k=rng.randrange(5))) for _ in range(2000)):
        assert unguarded(guarded(text)) == text
        assert guarded(text).lstrip()[:1] not in tuple("=+-@")


def edge(start, relation, end):
    return {"start": {"@id": start}, "rel": {"@id": relation}, "end": {"@id": end}, "weight": 2}


@pytest.mark.parametrize(
    "join", [lambda pages: json.dumps(pages), lambda pages: "\n".join(map(json.dumps, pages))]
)
def test_pages_of_conceptnets_api(tmp_path, join):
    pages = [
        {"@context": [], "edges": [edge("/c/en/cat/n", "/r/IsA", "/c/en/pet")]},
        {
            "edges": [
                edge("/c/fr/chat", "/r/Synonym", "/c/en/cat"),
                edge("/c/en/cat", "/r/ExternalURL", "x:"),
            ]
        },
    ]
    (tmp_path / "pages.json").write_text(join(pages))
    report = Report()
    assert list(read_facts(tmp_path / "pages.json", report=report)) == [
        Fact("cat", "IS_A", "pet", 2)
    ]
    assert report.skipped == {"other language": 1, "ExternalURL": 1}


def test_a_real_page_of_conceptnets_api(shared_data):
    path, report = shared_data / "formats" / "conceptnet_api_page.json", Report()
    facts = list(read_facts(path, languages=(), report=report))
    assert (facts[0].head, facts[0].tail, round(facts[0].weight, 2)) == ("cat", "vet", 4.47)
    assert len(facts) + report.skipped.total() == len(json.loads(path.read_text())["edges"])


def assertion(rng):
    start, end = (f"/c/{rng.choice(['en', 'fr', 'enm'])}/{rng.choice('aé_')}/n" for _ in "ab")
    relation = rng.choice(["/r/IsA", "/r/ExternalURL"])
    details = json.dumps({"x": '"weight": 7.0', "weight": rng.choice([1, 0.5, 1e-9])})
    return f"/a/[{relation}]\t{relation}\t{start}\t{end}\t{details}\n"


def test_sifting_the_dump_by_blocks_equals_reading_each_line(tmp_path, monkeypatch):
    monkeypatch.setattr(conceptnet, "_BLOCK", 500)
    rng = random.Random(0)
    lines = [assertion(rng) for _ in range(600)]
    lines[300] = "\n"
    results = []
    for ending in ("\n", "\r\n"):
        text, report = "".join(lines).rstrip().replace("\n", ending), Report()
        (tmp_path / "dump.gz").write_bytes(gzip.compress(text.encode()))
        facts = list(read_facts(tmp_path / "dump.gz", languages=("en", "fr"), report=report))
        results.append((facts, report.skipped))
    assert results[0] == results[1]
    assert {fact.weight for fact in results[0][0]} == {1, 0.5, 1e-9}
    lines[499] = '/a/[x]\t/r/IsA\t/c/en/a\t/c/en/b\t{"weight": "much"}\n'
    (tmp_path / "dump.csv").write_text("".join(lines))
    with pytest.raises(InputError, match="line 500: the weight"):
        list(read_facts(tmp_path / "dump.csv"))


def test_keys_in_any_case_and_attributes_in_one_text(tmp_path):
    def read(reader, value):
        (tmp_path / "file.json").write_text(json.dumps(value))
        return list(reader(tmp_path / "file.json"))

    clean = {
        "name": "cup",
        "attributes": ["red", "big"],
        "relations": [{"name": "on", "object": "A"}],
    }
    loud = {"Name": "CUP", "Attributes": "Red, big", "RELATIONS": [{"Name": "On", "Object": "A"}]}
    assert read(read_scenes, {"S": {"Width": "1e2", "Objects": {"A": loud}}}) == read(
        read_scenes, {"S": {"width": 100, "objects": {"A": clean}}}
    )
    assert read(read_questions, [{"Question": "Why?", "ImageID": 1.0, "QuestionId": 7}]) == read(
        read_questions, [{"question": "Why?", "imageId": "1", "questionId": "7"}]
    )
    with pytest.raises(InputError, match="key twice"):
        read(read_scenes, {"S": {"objects": {"1": {"name": "a", "Name": "b"}}}})


def test_a_point_between_semicolons_may_group_thousands(tmp_path):
    (tmp_path / "facts.csv").write_text("a;\uff29\uff53\uff21;b;1,200\na;IsA;c;1.200\n")
    facts = read_facts(tmp_path / "facts.csv")
    assert next(facts) == Fact("a", "IS_A", "b", 1.2)
    with pytest.raises(InputError, match="line 2: .* write 1,200 or 1200"):
        next(facts)
