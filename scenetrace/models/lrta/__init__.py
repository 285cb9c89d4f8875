"""LRTA's Read, Think and Answer modules (Liang et al. 2020)."""
