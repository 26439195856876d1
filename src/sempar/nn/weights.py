"""A trained network as plain arrays, and the record of its training."""

import numpy as np
import torch

from sempar.nn.hardware import best_device

Curve = list[dict[str, float]]


def untimed(curve: Curve) -> Curve:
    """For storing: without the timings, the same seed gives the same files."""
    return [{key: value for key, value in epoch.items() if key != "seconds"} for epoch in curve]


def weights_of(module: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}


def load_weights(module: torch.nn.Module, arrays: dict[str, np.ndarray]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    module.to(best_device()).eval()
