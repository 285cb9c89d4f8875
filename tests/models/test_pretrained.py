import huggingface_hub
import pytest
import torch

from scenetrace.errors import ModelError
from scenetrace.models.look.captioner import Captioner
from scenetrace.models.look.pretrained import load
from scenetrace.models.look.settings import looking


def test_a_cached_model_makes_no_request(monkeypatch):
    Captioner(looking().captioner, torch.device("cpu"))
    requests = []

    def refuse(client, request, **options):
        requests.append(str(request.url))
        raise RuntimeError("no network")

    monkeypatch.setattr(type(huggingface_hub.get_session()), "send", refuse)
    Captioner(looking().captioner, torch.device("cpu"))
    assert requests == []
    with pytest.raises(ModelError, match="Cannot load the model 'nobody/nothing'"):
        load("AutoProcessor", "nobody/nothing")
    assert requests
