"""`scenetrace demo`."""

from pathlib import Path

import scenetrace
from scenetrace.cli.answers import answer_lines
from scenetrace.cli.output import Json, note, say, say_json, table
from scenetrace.ingest.summary import counted

# The scenes, facts and questions are model-written.
DATA = Path(__file__).with_name("demo_data")
QUESTIONS = (
    ("demo-kitchen", "What color is the mug?"),
    ("demo-park", "What is the boy that is holding the kite wearing?"),
    ("demo-park", "Is there an animal under the bench?"),
    ("demo-kitchen", "How many chairs are there?"),
    ("demo-kitchen", "What is the knife used for?"),
)
QUERY = """\
MATCH (t:Trace)-[:HAS_STEP]->(s:Step)-[:TRAVERSED]->(h:Hop {supporting: true})
WHERE t.id IN $traces
RETURN t.answer AS answer, s.index AS step, h.layer AS layer,
       h.head AS head, h.relation AS relation, h.tail AS tail
ORDER BY t.created_at, step, head"""


def demo(as_json: Json = False) -> None:
    """Load two small scenes, ask about them, and query the traces."""
    with scenetrace.open() as db:
        # With its own few facts the demo also works on a server that has no starter knowledge.
        facts = db.ingest_knowledge(DATA / "facts.tsv", source="demo")
        scenes = db.ingest_scenes(DATA / "scenes.json")
        note(f"Loaded {counted(scenes.scenes, 'scene')} and {counted(facts.facts, 'fact')}.")
        traces = []
        for scene_id, question in QUESTIONS:
            traces.append(db.ask(scene_id, question))
            if not as_json:
                say("", f'$ scenetrace ask {scene_id} "{question}"', *answer_lines(traces[-1]))
        rows = db.cypher(QUERY, {"traces": [trace.id for trace in traces]})
    if as_json:
        say_json({"answers": [trace.to_dict() for trace in traces], "query": QUERY, "rows": rows})
    else:
        say("", "The edges that these answers relied on, in Cypher:", "", *QUERY.splitlines(), "")
        say(*table(rows) if rows else ["No rows."])
