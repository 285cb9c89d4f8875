import json

import pytest

from scenetrace.cli.demo import DATA

FACTS = """
MATCH (h:Concept)-[r]->(t:Concept) RETURN [h.name, type(r), t.name] AS fact, properties(r) AS stored
"""


@pytest.fixture
def facts(db):
    """Gives each live fact's weight and sources."""

    def facts():
        rows = db.cypher(FACTS)
        return {" ".join(r["fact"]): (r["stored"]["weight"], r["stored"]["sources"]) for r in rows}

    return facts


@pytest.fixture
def kitchen(db, load):
    """The demo's two scenes, with a wrong fact about the kitchen's knife."""
    db.ingest_scenes(DATA / "scenes.json")
    load("knife,UsedFor,writing", "mug,UsedFor,drinking", "red,IsA,color", "dog,IsA,animal")
    return "demo-kitchen"


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save
