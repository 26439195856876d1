"""A network's state between epochs, so that training resumes exactly where it stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from sempar.files import write_atomically
from sempar.progress import log


@dataclass
class Checkpoint:
    """`curve` has a record for each finished epoch; `best` is the weights with the lowest dev error."""

    path: Path | None
    module: nn.Module
    optimizer: torch.optim.Optimizer
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    def save(self) -> None:
        if self.path is None:
            return
        groups = {"weights": self.module.state_dict(), "best": self.best}
        groups |= {str(index): moments for index, moments in self.optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": tensor.cpu().clone()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        write_atomically(self.path, safetensors.torch.save(tensors, {"curve": json.dumps(self.curve)}))

    def resume(self) -> None:
        if self.path is None or not self.path.exists():
            return
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                self.curve = json.loads(file.metadata()["curve"])
        except safetensors.SafetensorError as error:
            log.warning("%s is damaged (%s), so this stage starts again", self.path, error)
            return
        self.module.load_state_dict(groups.pop("weights"))
        self.best = groups.pop("best", {})
        moments = {int(index): members for index, members in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
