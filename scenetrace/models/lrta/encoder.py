"""The question encoder: MiniLM's first layers, fine-tuned, over its frozen word pieces."""

import torch
from torch import Tensor, nn

from scenetrace.models.lexicon import MEANING, lexicon
from scenetrace.models.lrta.spans import QuestionBatch

_HEADS, _HIDDEN, _POSITIONS, _EPSILON = 12, 1536, 512, 1e-12
_BERT_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class QuestionEncoder(nn.Module):
    """Gives each word the state of its first piece: [B, Q, 384]."""

    pieces: Tensor
    position: Tensor

    def __init__(self, layers: int) -> None:
        super().__init__()
        table = lexicon()
        segment = table.pretrained("embeddings.token_type_embeddings.weight")[0]
        position = table.pretrained("embeddings.position_embeddings.weight")[:_POSITIONS] + segment
        self.register_buffer("pieces", table.embeddings, persistent=False)
        self.register_buffer("position", position, persistent=False)
        self.norm = nn.LayerNorm(MEANING, _EPSILON)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                MEANING, _HEADS, _HIDDEN, 0.0, "gelu", _EPSILON, batch_first=True
            )
            for _ in range(layers)
        )

    def load_pretrained(self) -> None:
        read, state = lexicon().pretrained, {}
        for part in ("weight", "bias"):
            state[f"norm.{part}"] = read(f"embeddings.LayerNorm.{part}")
            for index in range(len(self.layers)):
                ours, bert = f"layers.{index}", f"encoder.layer.{index}"
                state[f"{ours}.self_attn.in_proj_{part}"] = torch.cat(
                    [read(f"{bert}.attention.self.{n}.{part}") for n in ("query", "key", "value")]
                )
                for name, source in _BERT_NAMES.items():
                    state[f"{ours}.{name}.{part}"] = read(f"{bert}.{source}.{part}")
        self.load_state_dict(state)

    def forward(self, questions: QuestionBatch) -> Tensor:
        ids = questions.pieces
        x: Tensor = self.norm(self.pieces[ids] + self.position[: ids.size(1)])
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=ids == 0)
        return x.gather(1, questions.first_piece[..., None].expand(-1, -1, MEANING))
