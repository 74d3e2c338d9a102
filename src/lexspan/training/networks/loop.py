"""The one training loop. It knows a model, batches, a loss and a schedule."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from lexspan.errors import LexspanError

T = TypeVar("T")

WATCHERS: list[Callable[[str, float], object]] = []
"""Each is told, at every step, the stage's title and the share of it that is done."""


def device() -> torch.device:
    """A GPU if there is one."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def progress(steps: Iterable[T], title: str) -> Iterable[T]:
    """Show a bar while the steps pass, if standard error is a terminal."""
    bar = tqdm(steps, desc=title, leave=False, disable=None, file=sys.stderr)
    for done, step in enumerate(bar):
        for watcher in WATCHERS:
            watcher(title, done / bar.total if bar.total else 0.0)
        yield step


@contextmanager
def one_thread() -> Iterator[None]:
    """For small networks. More threads gain little on their steps, and on a busy machine lose tenfold."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@dataclass(frozen=True)
class Schedule:
    """AdamW, with a rate that climbs for `warmup` steps and then falls in a line to zero."""

    rate: float
    warmup: int = 0
    encoder_rate: float | None = None
    """The rate of the parameters under the model's `encoder`, if theirs differs."""
    decay: float = 0.01


def fit(
    model: nn.Module,
    batches: Sequence[T],
    loss: Callable[[T], Tensor],
    schedule: Schedule,
    title: str,
    stop: Callable[[int], bool] | None = None,
) -> None:
    """Take a step on each batch. `stop` is told the number of steps taken after each, and may end the run."""
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = schedule.encoder_rate if "encoder" in name.split(".") else None
            groups.setdefault(schedule.rate if rate is None else rate, []).append(parameter)
    optimizer = torch.optim.AdamW(
        [{"params": group, "lr": rate} for rate, group in groups.items()],
        weight_decay=schedule.decay,
        fused=True,
    )
    falling = max(len(batches) - schedule.warmup, 1)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (schedule.warmup + 1), (len(batches) - step) / falling)
    )
    parameters = [parameter for group in groups.values() for parameter in group]
    for step, batch in enumerate(progress(batches, title), 1):
        model.train()
        if not (value := loss(batch)).isfinite():
            raise LexspanError(f"{title} diverged at step {step}. Set a lower rate, or try another encoder.")
        value.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0, foreach=device().type == "cpu" or None)
        optimizer.step()
        rates.step()
        optimizer.zero_grad()
        if stop and stop(step):
            break
    model.eval()
