"""Scores, perturbations and ablations."""
