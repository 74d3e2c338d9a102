"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lexspan.errors import LexspanError


def choose_device(name: str | None) -> torch.device:
    """The named device; by default a GPU if there is one."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return gpu or torch.device("cpu")
    usable = ["cpu"]
    if gpu:
        usable += [gpu.type, *(f"{gpu.type}:{at}" for at in range(torch.accelerator.device_count()))]
    if str(name) not in usable:
        raise LexspanError(f'Torch finds no device "{name}" on this machine. Give {" or ".join(usable)}.')
    return torch.device(name)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch, and afterwards give the caller's generators back as they were."""
    gpus = range(torch.cuda.device_count() if device.type == "cuda" else 0)
    with torch.random.fork_rng(gpus):
        torch.manual_seed(seed)
        yield
