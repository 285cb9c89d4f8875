"""Training Look: priors from scene graphs, and their joining with the embedder from photos."""
