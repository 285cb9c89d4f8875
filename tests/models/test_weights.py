import random

import pytest
import torch
from safetensors.torch import save_file

from scenetrace.errors import InputError, ModelError
from scenetrace.models.calibration import confidence, fit
from scenetrace.models.device import choose_device
from scenetrace.models.weights import SHIPPED, load_weights, save_weights

CPU = torch.device("cpu")


def test_saving_loses_nothing_and_the_version_follows_the_content(shipped, tmp_path):
    save_weights(tmp_path / "lrta.safetensors", shipped.model, shipped.calibration)
    assert load_weights(tmp_path, CPU).version == shipped.version
    save_weights(tmp_path / "other.safetensors", shipped.model, {})
    assert load_weights(tmp_path / "other.safetensors", CPU).version != shipped.version


def test_wrong_files_are_refused_by_name(tmp_path):
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:1_000_000])
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign")
    for name in ("cut", "foreign", "absent"):
        with pytest.raises(ModelError, match=name):
            load_weights(tmp_path / name, CPU)


def test_an_absent_device_is_refused():
    with pytest.raises(InputError, match="auto, cpu"):
        choose_device("cuda:99")


def test_calibration_recovers_the_true_rates():
    rng = random.Random(0)
    evidence = [{"bias": 1.0, "doubt": float(i % 2)} for i in range(4000)]
    coefficients = fit(evidence, [rng.random() < (0.3 if e["doubt"] else 0.9) for e in evidence])
    rates = [confidence(coefficients, row) for row in evidence[:2]]
    assert rates == pytest.approx([0.9, 0.3], abs=0.03)
