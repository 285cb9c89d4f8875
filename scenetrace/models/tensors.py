"""Layouts as a batched DGL heterograph or PyG HeteroData, and the view that reasoners read.

Both libraries wrap the same tensors:

    object.geometry   [objects, 7]
    concept.x         [concepts, 512]
    every edge type   label [edges]: a concept row within the edge's own graph; weight [edges]
"""

import importlib.util
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scenetrace.errors import InputError
from scenetrace.models.layout import EDGE_TYPES, GEOMETRY, EdgeType, Layout
from scenetrace.models.lexicon import lexicon

with warnings.catch_warnings():
    # PyG calls the deprecated torch.jit.script while it is imported.
    warnings.simplefilter("ignore", FutureWarning)
    from torch_geometric.data import Batch, HeteroData
    from torch_geometric.utils import scatter as scatter
    from torch_geometric.utils import to_dense_batch as to_dense_batch


@dataclass(frozen=True)
class Edges:
    """`source` and `target` are rows of their node types, `label` a row of "concept"."""

    source: Tensor
    target: Tensor
    label: Tensor
    weight: Tensor


@dataclass(frozen=True)
class GraphBatch:
    """Several graphs, rows numbered across the batch. `*_batch` gives each row's graph."""

    size: int
    geometry: Tensor
    object_batch: Tensor
    x: Tensor
    concept_batch: Tensor
    edges: dict[EdgeType, Edges]


def choose_library(name: str | None) -> str:
    """`name` if it can be used; with None, DGL where it is installed and PyG elsewhere."""
    has_dgl = importlib.util.find_spec("dgl") is not None
    if name not in (None, "dgl", "pyg"):
        raise InputError(f"Unknown tensor library {name!r}: use dgl or pyg.")
    if name == "dgl" and not has_dgl:
        raise InputError("DGL is not installed (it has wheels up to Python 3.11): use pyg.")
    return name or ("dgl" if has_dgl else "pyg")


def _node_tensors(layout: Layout) -> tuple[Tensor, Tensor]:
    geometry = np.array(layout.geometry, np.float32).reshape(-1, GEOMETRY)
    return torch.from_numpy(geometry), lexicon().phrases([node.name for node in layout.concepts])


def _edge_tensors(layout: Layout, edge_type: EdgeType) -> tuple[Tensor, Tensor, Tensor]:
    table = np.array([edge[:4] for edge in layout.edges[edge_type]], np.float32).reshape(-1, 4).T
    rows = torch.from_numpy(table[:3].astype(np.int64, order="C"))
    return rows[:2], rows[2], torch.from_numpy(table[3].copy())


def to_pyg(layouts: Sequence[Layout]) -> Any:
    """A `torch_geometric.data.Batch` of one `HeteroData` for each layout."""
    graphs = []
    for layout in layouts:
        # Every type is declared, empty or not: PyG's batching misplaces the missing ones.
        data = HeteroData()
        data["object"].geometry, data["concept"].x = _node_tensors(layout)
        data["object"].num_nodes = len(layout.objects)
        data["concept"].num_nodes = len(layout.concepts)
        for edge_type in EDGE_TYPES:
            store = data[edge_type]
            store.edge_index, store.label, store.weight = _edge_tensors(layout, edge_type)
        graphs.append(data)
    return Batch.from_data_list(graphs)


def to_dgl(layouts: Sequence[Layout]) -> Any:
    """A batched `dgl.DGLGraph` of one heterograph for each layout."""
    os.environ["DGLBACKEND"] = "pytorch"  # or DGL announces its choice on stdout
    import dgl

    graphs = []
    for layout in layouts:
        edges = {edge_type: _edge_tensors(layout, edge_type) for edge_type in EDGE_TYPES}
        graph = dgl.heterograph(
            {edge_type: (index[0], index[1]) for edge_type, (index, _, _) in edges.items()},
            {"object": len(layout.objects), "concept": len(layout.concepts)},
        )
        geometry, x = _node_tensors(layout)
        graph.nodes["object"].data["geometry"], graph.nodes["concept"].data["x"] = geometry, x
        for edge_type, (_, label, weight) in edges.items():
            graph.edges[edge_type].data.update(label=label, weight=weight)
        graphs.append(graph)
    return dgl.batch(graphs)


def from_pyg(batch: Any, device: torch.device) -> GraphBatch:
    counts = {kind: batch[kind].ptr.diff() for kind in ("object", "concept")}
    edges = {t: (*batch[t].edge_index, batch[t].label, batch[t].weight) for t in EDGE_TYPES}
    return _view(counts, batch["object"].geometry, batch["concept"].x, edges, device)


def from_dgl(graph: Any, device: torch.device) -> GraphBatch:
    counts = {kind: graph.batch_num_nodes(kind) for kind in ("object", "concept")}
    data = {t: graph.edges[t].data for t in EDGE_TYPES}
    edges = {t: (*graph.edges(etype=t), data[t]["label"], data[t]["weight"]) for t in EDGE_TYPES}
    geometry, x = graph.nodes["object"].data["geometry"], graph.nodes["concept"].data["x"]
    return _view(counts, geometry, x, edges, device)


def graph_batch(layouts: Sequence[Layout], library: str, device: torch.device) -> GraphBatch:
    if library == "dgl":
        return from_dgl(to_dgl(layouts), device)
    return from_pyg(to_pyg(layouts), device)


def _view(
    counts: dict[str, Tensor],
    geometry: Tensor,
    x: Tensor,
    edges: dict[EdgeType, tuple[Tensor, ...]],
    device: torch.device,
) -> GraphBatch:
    batch = {kind: torch.repeat_interleave(count) for kind, count in counts.items()}
    first_concept = counts["concept"].cumsum(0) - counts["concept"]
    views = {}
    for edge_type, (source, target, label, weight) in edges.items():
        label = label + first_concept[batch[edge_type[0]][source]]
        views[edge_type] = Edges(*(t.to(device) for t in (source, target, label, weight)))
    return GraphBatch(
        size=len(first_concept),
        geometry=geometry.to(device),
        object_batch=batch["object"].to(device),
        x=x.to(device),
        concept_batch=batch["concept"].to(device),
        edges=views,
    )
