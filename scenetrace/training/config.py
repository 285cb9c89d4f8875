"""The settings of a training run, read from a TOML file."""

import glob
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scenetrace.errors import InputError
from scenetrace.models.lrta.config import Sizes

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Data(_Section):
    """Paths or glob patterns, relative to the data folder."""

    scenes: list[str] = Field(min_length=1)
    questions: list[str] = []
    facts: list[str] = []
    starter: bool = True
    dev_scenes: list[str] = Field(min_length=1)
    dev_questions: list[str] = Field(min_length=1)
    dev_limit: int = Field(3000, gt=0)
    generated_share: float = Field(0.7, ge=0, le=1)


class Schedule(_Section):
    """`batch_size` is for each process."""

    seed: int = Field(0, ge=0)
    steps: int = Field(1000, gt=0)
    batch_size: int = Field(64, gt=0)
    learning_rate: float = Field(1.5e-3, gt=0)
    encoder_learning_rate: float = Field(2e-4, ge=0)
    evaluate_every: int = Field(500, gt=0)
    workers: int = Field(0, ge=0)


class Config(_Section):
    data: Data
    model: Sizes = Sizes()
    training: Schedule = Schedule()


def load_config(name: str, changes: dict[str, dict[str, object]] | None = None) -> Config:
    """`name` is a preset or a file. `changes` replace single settings, by section."""
    path = PRESETS.get(name, Path(name))
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
        for section, values in (changes or {}).items():
            settings[section] = settings.get(section, {}) | values
        return Config.model_validate(settings)
    except OSError as error:
        presets = ", ".join(PRESETS)
        raise InputError(f"Cannot read {path}: {error.strerror}. Presets: {presets}.") from error
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}.") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a training configuration in TOML: {error}.") from error


def find_files(folder: Path, patterns: list[str]) -> list[Path]:
    found = []
    for pattern in patterns:
        names = sorted(glob.glob(pattern, root_dir=folder))
        if not names:
            raise InputError(f"No file matches {folder / pattern}.")
        found += [folder / name for name in names]
    return found
