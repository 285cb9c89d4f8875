"""Typed graphs as DGL heterographs or PyG HeteroData, batched, and the plain view of a batch.

Both libraries wrap the same tensors. Reasoners read the view, so they are written once.
"""

import importlib.util
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from scenetrace.errors import InputError

with warnings.catch_warnings():
    # PyG calls the deprecated torch.jit.script while it is imported.
    warnings.simplefilter("ignore", FutureWarning)
    from torch_geometric.data import Batch, HeteroData
    from torch_geometric.utils import scatter as scatter
    from torch_geometric.utils import to_dense_batch as to_dense_batch

EdgeType = tuple[str, str, str]
Features = dict[str, Tensor]


@dataclass(frozen=True)
class Graph:
    """Every type is present, empty or not: PyG's batching misplaces the missing ones.

    Each node type has at least one feature. An edge type's "edge_index" is [2, edges].
    """

    nodes: dict[str, Features]
    edges: dict[EdgeType, Features]

    def count(self, node_type: str) -> int:
        return len(next(iter(self.nodes[node_type].values())))


@dataclass(frozen=True)
class Batched(Graph):
    """Rows are numbered across the batch. `counts` has each graph's number of nodes, by type."""

    counts: dict[str, Tensor]

    def graph_of(self, node_type: str) -> Tensor:
        return torch.repeat_interleave(self.counts[node_type])

    def first_row(self, node_type: str) -> Tensor:
        return self.counts[node_type].cumsum(0) - self.counts[node_type]


def choose_library(name: str | None) -> str:
    """`name` if it can be used; with None, DGL where it is installed and PyG elsewhere."""
    has_dgl = importlib.util.find_spec("dgl") is not None
    if name not in (None, "dgl", "pyg"):
        raise InputError(f"Unknown tensor library {name!r}: use dgl or pyg.")
    if name == "dgl" and not has_dgl:
        raise InputError("DGL is not installed (it has wheels up to Python 3.11): use pyg.")
    return name or ("dgl" if has_dgl else "pyg")


def to_pyg(graphs: Sequence[Graph]) -> Any:
    """A `torch_geometric.data.Batch` of one `HeteroData` for each graph."""
    parts = []
    for graph in graphs:
        sized = {
            kind: rows | {"num_nodes": graph.count(kind)} for kind, rows in graph.nodes.items()
        }
        parts.append(HeteroData(dict([*sized.items(), *graph.edges.items()])))
    return Batch.from_data_list(parts)


def to_dgl(graphs: Sequence[Graph]) -> Any:
    """A batched `dgl.DGLGraph` of one heterograph for each graph."""
    os.environ["DGLBACKEND"] = "pytorch"  # or DGL announces its choice on stdout
    import dgl

    parts = []
    for graph in graphs:
        part = dgl.heterograph(
            {kind: tuple(features["edge_index"]) for kind, features in graph.edges.items()},
            {kind: graph.count(kind) for kind in graph.nodes},
        )
        for kind, features in graph.nodes.items():
            part.nodes[kind].data.update(features)
        for edge_type, features in graph.edges.items():
            part.edges[edge_type].data.update(
                {name: value for name, value in features.items() if name != "edge_index"}
            )
        parts.append(part)
    return dgl.batch(parts)


def from_pyg(batch: Any) -> Batched:
    added = ("num_nodes", "batch", "ptr")
    return Batched(
        {t: {k: v for k, v in batch[t].items() if k not in added} for t in batch.node_types},
        {t: dict(batch[t]) for t in batch.edge_types},
        {t: batch[t].ptr.diff() for t in batch.node_types},
    )


def from_dgl(graph: Any) -> Batched:
    return Batched(
        {t: dict(graph.nodes[t].data) for t in graph.ntypes},
        {
            t: {"edge_index": torch.stack(graph.edges(etype=t)), **graph.edges[t].data}
            for t in graph.canonical_etypes
        },
        {t: graph.batch_num_nodes(t) for t in graph.ntypes},
    )


def batched(graphs: Sequence[Graph], library: str) -> Batched:
    return from_dgl(to_dgl(graphs)) if library == "dgl" else from_pyg(to_pyg(graphs))
