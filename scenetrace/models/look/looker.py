"""Look behind one interface: photos to scenes, and a second look for each question."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import torch
from PIL.Image import Image
from torch import Tensor

from scenetrace.errors import ModelError
from scenetrace.models.look.embedder import Embedder
from scenetrace.models.look.eyes import Eyes
from scenetrace.models.look.findings import Checks
from scenetrace.models.look.first_pass import first_pass
from scenetrace.models.look.model import Look
from scenetrace.models.look.second_look import look_again
from scenetrace.models.look.settings import Looking
from scenetrace.models.look.sight import Sight
from scenetrace.models.weights import Weights
from scenetrace.records.program import Program
from scenetrace.records.scene import Photo, Scene
from scenetrace.records.subgraph import Subgraph

_REMEMBERED = 20_000


class Looker:
    """Only the pretrained models run on `device`. Look's own networks are small."""

    def __init__(self, weights: Weights[Look], settings: Looking, device: torch.device) -> None:
        self.weights, self._settings = weights, settings
        self._embedder_name = settings.embedder or weights.model.embedder
        self._embedder = Embedder(self._embedder_name, device)
        self._eyes = Eyes(settings, self._embedder, device)
        self._texts: dict[str, Tensor] = {}

    def photo(self, sha256: str) -> Photo:
        """What a scene that this looker made of the photo would record."""
        settings = self._settings
        digest = hashlib.sha256(f"{self.weights.version} {settings!r}".encode()).hexdigest()[:16]
        captioner = settings.captioner if settings.captions else None
        return Photo(sha256, digest, settings.detector, self._embedder_name, captioner)

    def see(self, images: Sequence[Image], frames: Sequence[Scene]) -> list[Scene]:
        """`frames` are empty scenes with an id, a size and a photo."""
        self._check_embedder(self._embedder_name)
        model, labels = self.weights.model, self._settings.labels
        sights = (Sight(model, scene, self.embed, labels) for scene in self._eyes(images, frames))
        return [first_pass(sight, labels, self.weights.version) for sight in sights]

    def look_again(self, program: Program, subgraph: Subgraph) -> tuple[Subgraph, Checks]:
        model, scene = self.weights.model, subgraph.scene
        if len(scene.regions[0].vector) != 2 * model.width:
            raise _other_embedder(scene.photo.embedder if scene.photo else None, model)
        graph, checks = look_again(model, self.embed, program, subgraph)
        calibration = self.weights.calibration.get("photo", {})
        return graph, replace(checks, calibration=calibration, version=self.weights.version)

    def embed(self, texts: Sequence[str]) -> Tensor:
        known = self._texts if len(self._texts) < _REMEMBERED else {}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known = known | dict(zip(new, self._embedder.texts(new), strict=True))
            self._texts = known
        return torch.stack([known[text] for text in texts])

    def _check_embedder(self, name: str) -> None:
        """Another name may be a copy of the same model, which one prompt's vector shows."""
        model = self.weights.model
        if name != model.embedder:
            (probe,) = self.embed(model.vocabulary.prompts[:1])
            if len(probe) != model.width or probe @ model.prompts[0] < 0.98:
                raise _other_embedder(name, model)


def _other_embedder(name: str | None, model: Look) -> ModelError:
    return ModelError(
        f"Look's weights were fitted to the embedder {model.embedder!r}, not to {name!r}. "
        "Fit others with `scenetrace train look --embedder`, and give them as --weights."
    )
