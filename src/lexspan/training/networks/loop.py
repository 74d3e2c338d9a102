"""The one training loop. It knows a model, batches, a loss and a schedule."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.errors import LexspanError
from lexspan.training.progress import Stage

T = TypeVar("T")
_ROWS = 64


class Linear(nn.Linear):
    """In training it rounds the number of rows up, since a CPU compiles a 16-bit product for each shape."""

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return super().forward(rows)
        return super().forward(functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS)))[: len(rows)]


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """On a CPU, this draws its mask several times as fast as torch's own, at one random byte a value."""
    if not training or not rate or values.device.type != "cpu":
        return functional.dropout(values, rate, training)
    bits = torch.empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    kept = bits.view(torch.uint8)[: values.numel()].view(values.shape) >= round(rate * 256)
    return values * (kept * (1 / (1 - rate)))


@contextmanager
def one_thread() -> Iterator[None]:
    """For small networks. More threads gain little on their steps, and on a busy machine lose tenfold."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _quick_products() -> Iterator[None]:
    """Multiply in 16 bits where the processor can, which is up to seven times as fast and learns as well."""
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(precision)


@dataclass(frozen=True)
class Schedule:
    """AdamW, with a rate that climbs for `warmup` steps and then falls in a line to zero."""

    rate: float
    warmup: int = 0
    encoder_rate: float | None = None
    """The rate of the parameters under the model's `encoder`, if theirs differs."""
    decay: float = 0.01


@_quick_products()
def fit(
    model: nn.Module,
    batches: Sequence[T],
    loss: Callable[[T], Tensor],
    schedule: Schedule,
    stage: Stage,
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
    for step, batch in enumerate(stage.follow(batches, len(batches)), 1):
        model.train()
        if not (value := loss(batch)).isfinite():
            raise LexspanError(
                f"{stage.title} diverged at step {step}. Set a lower rate, or try another encoder."
            )
        value.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0, foreach=parameters[0].device.type == "cpu" or None)
        optimizer.step()
        rates.step()
        optimizer.zero_grad()
        if stop and stop(step):
            break
    model.eval()
