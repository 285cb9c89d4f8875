"""Training LRTA end to end, from pixels to answers."""
