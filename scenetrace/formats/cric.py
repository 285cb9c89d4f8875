"""CRIC's question layout (Gao et al. 2019), as its documentation gives it."""

from scenetrace.formats.json_stream import Entry, as_entry, as_list


def is_cric(entry: Entry) -> bool:
    """Whether a question has CRIC's sub-graph, or a program made of CRIC's functions."""
    steps = as_list(entry.get("program"))
    return "sub_graph" in entry or any(isinstance(s, dict) and "function" in s for s in steps)


def from_cric(entry: Entry) -> Entry:
    """The question in our own layout. Its program is left out, being in another language."""
    graph = as_entry(entry.get("sub_graph") or {}, '"sub_graph"')
    items = [as_entry(item, "a knowledge item") for item in as_list(graph.get("knowledge_items"))]
    return {
        **entry,
        "types": {"detailed": entry.get("question_type")},
        "program": None,
        "facts": [item.get("triplet") for item in items],
    }
