import json
import re
import shlex
from pathlib import Path

import pytest

from scenetrace.cli.demo import DATA

PAGE = (Path(__file__).parents[2] / "docs" / "maintenance.md").read_text("utf-8")
SCRIPT = "<script>\x1b[2j"


@pytest.fixture(autouse=True)
def demo(store, run):
    assert run("ingest", "scenes", DATA / "scenes.json")[0] == 0


def test_the_walk_through(run):
    Path("tools.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    session = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    trace = "[0-9a-f-]{36}"
    steps = re.findall(r"^\$ scenetrace (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)
    assert len(steps) == 13
    for command, expected in steps:
        code, out, _ = run(*shlex.split(command.replace("TRACE", trace)))
        pattern = re.escape(expected).replace("\\.\\.\\.\\\n", ".*").replace("TRACE", trace)
        assert (code, bool(re.fullmatch(pattern, out, re.DOTALL))) == (0, True), (command, out)
        if command.startswith("ask"):
            trace = out.split()[-1]


def test_every_command_prints_text_safely_and_json(run):
    run("kg", "add", "knife", "UsedFor", SCRIPT, "--why", SCRIPT)
    run("kg", "add", "blade", "IsA", "tool")
    asked = run("ask", "demo-kitchen", "What is the knife used for?", "--json")
    trace = json.loads(asked[1])["trace_id"]
    Path("sheet.csv").write_text(f"action,head,relation,tail\nadd,knife,IsA,{SCRIPT}\n")
    Path("own.csv").write_text("a,IsA,b\n")
    for command, shown in (
        ("kg show knife", "edits"),
        ("kg search <scr", "/c/en/<script>"),
        ("kg history", "<script>\\x1b"),
        ("kg history blade IsA tool", "Edit 2"),
        ("kg stats", "USED_FOR"),
        ("kg check", "chair"),
        ("kg sources", "edits"),
        ("kg reweight blade IsA tool 2 --dry-run", "weight 1 -> 2"),
        ("kg merge knife blade --answers", "Of 1 question tried, 0"),
        ("kg apply sheet.csv --dry-run", "1 trace would be marked stale"),
        ("kg export facts.tsv --overwrite", "2 facts"),
        ("ingest knowledge own.csv", "1 fact"),
        ("ingest knowledge facts.tsv --source own.csv --replace --dry-run", "2 added, 1 removed"),
        ("kg remove-source own.csv --dry-run", "- (a)-[IS_A]->(b)"),
        ("scene list", "demo-park"),
        ("scene show demo-kitchen", "mug (2) on table (1)"),
        (
            "scene correct demo-kitchen --rename mug=cup --add-relation mug,near,4 --dry-run",
            "version 2",
        ),
        ("scene export scenes.jsonl demo-park --overwrite", "1 scene"),
        ("scene delete demo-kitchen --dry-run", "1 version, 1 trace"),
        ("trace list --since 1h --scene demo-kitchen --fresh", trace),
        (f"trace feedback {trace} right", "Marked right"),
        (f"trace show {trace}", "Marked right by"),
        ("trace export traces.jsonl --overwrite", "1 trace"),
        ("ingest traces traces.jsonl", "1 trace (0 new)"),
        ("trace export judged --training --overwrite", "1 question"),
        ("trace prune --all --with-feedback --dry-run", "Would delete 1 trace"),
        ("trace recheck", "Rechecked 0 traces"),
        ("db backup all.zip --overwrite", "0 photos"),
        ("db restore all.zip --overwrite", "Restored"),
    ):
        code, out, err = run(*command.split())
        assert (code, err, shown in out, "\x1b" in out) == (0, "", True, False), (command, out)
        assert json.loads(run(*command.split(), "--json")[1]) is not None


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trace prune", "Say which traces"),
        ("trace list --since yesterday", "not a time"),
        ("trace show 7", "no trace '7'"),
        ("kg undo", "no edit to undo"),
        ("kg history a b", "HEAD RELATION TAIL"),
        ("kg export facts.pdf", "ends in .csv"),
        ("kg export absent/facts.csv", "Cannot write"),
        ("scene correct demo-park --rename dog", "must be OBJECT=VALUE"),
        ("scene show demo-park --version 9", "no version 9"),
        ("ingest knowledge", "Give files, or --download"),
        ("ingest knowledge --cypher RETURN", "--source"),
        ("db restore absent.zip", "Cannot read"),
    ],
)
def test_bad_input_gets_one_message(run, command, message):
    code, out, err = run(*command.split())
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert message in err
