"""Where PyTorch trains: on a GPU if there is one."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


@contextmanager
def on_best_device(network: nn.Module) -> Iterator[torch.device]:
    """The network is back on the CPU afterwards, where it is exported and checked."""
    if not torch.cuda.is_available():
        yield torch.device("cpu")
        return
    with torch.random.fork_rng(devices=[torch.cuda.current_device()]):
        torch.cuda.manual_seed(0)  # for dropout alone; the weights and batches follow the seed
        try:
            yield next(network.cuda().parameters()).device
        finally:
            network.cpu()


def has_fast_bfloat16(device: torch.device) -> bool:
    """Without instructions of its own, half precision is slower than single."""
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
