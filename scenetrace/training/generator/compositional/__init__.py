"""Questions in the style of CRIC (Gao et al. 2019), which join a scene relation with a fact."""

from scenetrace.training.generator.compositional.sampler import generate_compositional, held_out

__all__ = ["generate_compositional", "held_out"]
