"""Training LRTA, in one process or in several under `torchrun`."""

import gc
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch.utils.data import DataLoader

from scenetrace.errors import InputError
from scenetrace.models import weights
from scenetrace.models.device import choose_device, has_fast_bf16
from scenetrace.models.lrta.model import Lrta
from scenetrace.training import checkpoint
from scenetrace.training.batches import Batches, examples
from scenetrace.training.checkpoint import Progress
from scenetrace.training.config import Config, Schedule
from scenetrace.training.corpus import Corpus
from scenetrace.training.dev import judge
from scenetrace.training.objective import Objective
from scenetrace.training.vocabulary import build_vocabulary

LOG_NAME = "log.jsonl"
_VOCABULARY_SAMPLE = 20_000
_LOG_EVERY = 50

Record = dict[str, float]


@contextmanager
def _rare_collections() -> Iterator[None]:
    """The corpus is millions of objects, and walking them again and again takes half the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, 50, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_rare_collections()
def train(
    config: Config,
    data: Path,
    out: Path,
    *,
    device: str = "auto",
    resume: bool = False,
    report: Callable[[Record], None] = lambda record: None,
) -> Progress | None:
    """Write the weights that did best on dev, a checkpoint and a log into `out`.

    Returns the final state, or None in a process other than the first.
    """
    began, saved = time.monotonic(), out / checkpoint.FILE_NAME
    progress = checkpoint.read_progress(saved) if resume else None
    if progress and progress.config.model != config.model:
        raise InputError(f"Cannot resume: {saved} has other [model] settings.")
    if not resume and (saved.exists() or (out / weights.FILE_NAME).exists()):
        raise InputError(f"{out} holds a run already: use --resume, or another --out.")
    sharing = DistributedDataParallelKwargs(broadcast_buffers=False)  # the buffers are constants
    accelerator = Accelerator(cpu=choose_device(device).type == "cpu", kwargs_handlers=[sharing])
    corpus, schedule = Corpus(config.data, data), config.training
    progress = (
        progress.model_copy(update={"config": config}) if progress else _start(config, corpus)
    )
    began -= progress.seconds

    torch.manual_seed(schedule.seed + progress.step)
    model = Lrta(config.model, progress.vocabulary)
    model.read.encoder.load_pretrained()
    optimizer = _optimizer(model.to(accelerator.device))
    if resume:
        checkpoint.restore(saved, model, optimizer)
    objective = accelerator.prepare(Objective(model, bf16=has_fast_bf16(accelerator.device)))
    seed = f"{schedule.seed} {progress.step}"
    stream = Batches(corpus, model.vocabulary, schedule.batch_size, seed, accelerator.process_index)
    loader = DataLoader(stream, batch_size=None, num_workers=schedule.workers)
    out.mkdir(parents=True, exist_ok=True)

    totals: Counter[str] = Counter()
    for batch in islice(loader, max(schedule.steps - progress.step, 0)):
        done = progress.step / schedule.steps
        _set_learning_rates(optimizer, schedule, (progress.step + 1) / (schedule.steps + 1))
        losses = objective(_to_device(batch, accelerator.device), max(0.0, 1 - done / 0.4))
        accelerator.backward(sum(losses.values()))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        optimizer.zero_grad()
        totals.update({name: loss.item() for name, loss in losses.items()} | {"batches": 1})
        progress.step += 1
        progress.seconds = time.monotonic() - began
        due = progress.step % schedule.evaluate_every == 0 or progress.step == schedule.steps
        if accelerator.is_main_process and (due or progress.step % _LOG_EVERY == 0):
            record: Record = {"step": progress.step, "seconds": round(progress.seconds)}
            record |= {name: round(totals[name] / totals["batches"], 4) for name in losses}
            totals.clear()
            if due:
                record |= _keep_if_best(model, corpus, progress, out)
                checkpoint.save_checkpoint(saved, progress, model, optimizer)
            with (out / LOG_NAME).open("a") as log:
                print(json.dumps(record), file=log)
            report(record)
    accelerator.wait_for_everyone()
    return progress if accelerator.is_main_process else None


def _start(config: Config, corpus: Corpus) -> Progress:
    schedule = config.training
    size = min(_VOCABULARY_SAMPLE, schedule.steps * schedule.batch_size)
    sample = islice(examples(corpus, random.Random(schedule.seed)), size)
    return Progress(config=config, vocabulary=build_vocabulary(sample))


def _optimizer(model: Lrta) -> torch.optim.Optimizer:
    pretrained = list(model.read.encoder.parameters())
    new = [p for name, p in model.named_parameters() if not name.startswith("read.encoder.")]
    groups = [{"params": new}, {"params": pretrained}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def _set_learning_rates(optimizer: torch.optim.Optimizer, schedule: Schedule, done: float) -> None:
    """Rise for 3% of the run, hold, and fall to zero over its last 70%."""
    factor = min(done / 0.03, 1.0, (1 - done) / 0.7)
    peaks = (schedule.learning_rate, schedule.encoder_learning_rate)
    for group, peak in zip(optimizer.param_groups, peaks, strict=True):
        group["lr"] = peak * factor


def _keep_if_best(model: Lrta, corpus: Corpus, progress: Progress, out: Path) -> Record:
    accuracy, calibration = judge(model.eval(), corpus)
    model.train()
    if sum(accuracy.values()) >= sum(progress.best.values()):
        progress.best, progress.best_step = accuracy, progress.step
        weights.save_weights(out / weights.FILE_NAME, model, calibration)
    return {f"dev_{name}": round(value, 4) for name, value in accuracy.items()}


def _to_device(value: Any, device: torch.device) -> Any:
    """Move the tensors in a nest of dataclasses and dictionaries."""
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if isinstance(value, dict):
        return {key: _to_device(item, device) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        moved = {f.name: _to_device(getattr(value, f.name), device) for f in fields(value)}
        return replace(value, **moved)
    return value
