"""Trains the caption parser on FACTUAL."""
