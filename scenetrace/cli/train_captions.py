"""`scenetrace train captions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetrace.cli.output import Json, note, say, say_json
from scenetrace.errors import InputError

if TYPE_CHECKING:
    from scenetrace.formats.factual import ParsedCaption
    from scenetrace.training.captions.scores import Scores


def captions(
    train: Annotated[Path | None, typer.Option(help="A FACTUAL file to train on.")] = None,
    dev: Annotated[Path | None, typer.Option(help="A FACTUAL file to choose the epoch on.")] = None,
    out: Annotated[Path, typer.Option(help="The pipeline's folder.")] = Path("runs/captions"),
    epochs: Annotated[int, typer.Option(min=1)] = 6,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    score: Annotated[
        Path | None, typer.Option(help="Train nothing, and score this FACTUAL file.")
    ] = None,
    pipeline: Annotated[
        Path | None, typer.Option(help="The folder of the pipeline to score. Default: the shipped.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train the caption parser on FACTUAL, or score it."""
    if score and not (train or dev):
        folder, scores = _score(score, pipeline)
        lines = [f"{score}: {_shown(scores)}"]
    elif train and dev and not (score or pipeline):
        folder, scores = out, _train(train, dev, out, epochs, seed)
        lines = [f"Best on dev: {_shown(scores)}", f"The pipeline is in {out}"]
    else:
        raise InputError("Give either --train FILE and --dev FILE, or --score FILE.")
    if as_json:
        say_json({"pipeline": folder, **scores._asdict()})
    else:
        say(*lines)


def _score(path: Path, pipeline: Path | None) -> "tuple[Path, Scores]":
    from scenetrace.models.captions.parser import SHIPPED, CaptionParser
    from scenetrace.training.captions.scores import score

    rows, folder = _read(path), pipeline or SHIPPED
    return folder, score(rows, CaptionParser.load(folder).parse([row.caption for row in rows]))


def _train(train: Path, dev: Path, out: Path, epochs: int, seed: int) -> "Scores":
    rows, dev_rows = _read(train), _read(dev)
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty. Name another folder with --out.")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error

    from scenetrace.training.captions import loop

    return loop.train(
        rows,
        dev_rows,
        out,
        epochs=epochs,
        seed=seed,
        on_epoch=lambda epoch, scores: note(f"Epoch {epoch}: {_shown(scores)}"),
    )


def _read(path: Path) -> "list[ParsedCaption]":
    from scenetrace.formats.factual import read_factual

    if rows := list(read_factual(path)):
        return rows
    raise InputError(f"{path} has no captions.")


def _shown(scores: "Scores") -> str:
    return (
        f"the exact tuple set on {scores.exact:.1%} of {scores.captions:,} captions; tuple "
        f"precision {scores.precision:.1%}, recall {scores.recall:.1%}, F1 {scores.f1:.1%}"
    )
