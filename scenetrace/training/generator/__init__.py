"""Questions with programs and answers, made from any scenes and facts, to train on."""

from scenetrace.training.generator.sampler import generate

__all__ = ["generate"]
