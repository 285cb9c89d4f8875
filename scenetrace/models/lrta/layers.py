"""Small building blocks of the three modules."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

MASKED = -1e4


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Decoder(nn.Module):
    """A causal transformer with learnt positions: [B, T, D] and memory [B, S, D] give [B, T, D]."""

    def __init__(self, width: int, layers: int, length: int) -> None:
        super().__init__()
        self.position = nn.Parameter(torch.randn(length, width) * 0.3)
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(
                width, width // 32, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, memory: Tensor, memory_mask: Tensor) -> Tensor:
        length = x.size(1)
        future = torch.ones(length, length, dtype=torch.bool, device=x.device).triu(1)
        x = x + self.position[:length]
        for layer in self.layers:
            x = layer(x, memory, future, memory_key_padding_mask=~memory_mask, tgt_is_causal=True)
        out: Tensor = self.norm(x)
        return out


def marginal_loss(logits: Tensor, correct: Tensor) -> Tensor:
    """The sum of -log P(any correct candidate). Rows with no correct candidate add nothing."""
    log_p = logits.float().log_softmax(-1).masked_fill(~correct, MASKED).logsumexp(-1)
    return -(log_p * correct.any(-1)).sum()


def shares(chosen: Tensor) -> Tensor:
    """A boolean choice of candidates as a distribution, or zeros where none is chosen."""
    return chosen / chosen.sum(-1, keepdim=True).clamp(min=1)


def spelling_groups(texts: Sequence[str], size: int) -> list[int]:
    """For each candidate the first one with the same text, padded to `size`."""
    first: dict[str, int] = {}
    groups = [first.setdefault(text, index) for index, text in enumerate(texts)]
    return groups + list(range(len(texts), size))
