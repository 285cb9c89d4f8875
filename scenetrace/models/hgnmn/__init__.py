"""HGNMN: soft modules over visual, semantic and commonsense graphs (Zhu 2022)."""
