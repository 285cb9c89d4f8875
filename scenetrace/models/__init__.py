"""Reasoners and their tensors. Nothing here knows the database."""
