"""Training HGNMN."""
