"""Training LRTA."""
