"""What every training loop shares: progress with time left, checkpoints and resume.

loop = StepCounter(args.steps, checkpoint_path(args.output), {"net": net, "optimiser": optimiser})
for step in loop:
    ...
    loop.report(loss=loss.item())
modelfile.save(...)
loop.finish()
"""

import json
import logging
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import torch

from groove_models.errors import InputError
from groove_models.files import replacing

log = logging.getLogger(__name__)


class Stateful(Protocol):
    """A network, an optimiser or a schedule."""

    def state_dict(self) -> Any: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


def checkpoint_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.checkpoint")


def warm_cosine(step: int, steps: int, warm_up_steps: int = 100, floor: float = 0.02) -> float:
    """A learning-rate multiplier: a ramp up, then half a cosine down to `floor`."""
    falling = floor + (1 - floor) * (1 + math.cos(math.pi * step / max(steps, 1))) / 2
    return min(1, (step + 1) / max(1, min(warm_up_steps, steps // 4))) * falling


class StepCounter:
    """Counts steps from where the checkpoint, if there is one, left off.

    `parts` are saved every `save_every_s` and after the last step. `settings` (JSON values)
    say what is being trained, and a checkpoint made with other settings is refused. With no
    `checkpoint`, it only reports progress.
    Draw each step's batch from `np.random.default_rng([seed, step])`, and a resumed run ends
    with the same weights as an unbroken one.
    """

    def __init__(
        self,
        steps: int,
        checkpoint: Path | None = None,
        parts: Mapping[str, Stateful] | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        label: str = "training",
        save_every_s: float = 30,
        report_every_s: float = 10,
    ) -> None:
        self.steps = steps
        self.done = 0
        self._checkpoint = checkpoint
        self._parts = parts or {}
        self._settings = json.loads(json.dumps(settings or {}))
        self._label = label
        self._save_every_s = save_every_s
        self._report_every_s = report_every_s
        self._figures: dict[str, list[float]] = defaultdict(list)
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)

    def __iter__(self) -> Iterator[int]:
        first = self.done
        started = saved = reported = time.monotonic()
        while self.done < self.steps:
            yield self.done
            self.done += 1
            now, last = time.monotonic(), self.done == self.steps
            if last or now - saved >= self._save_every_s:
                self.save()
                saved = now
            if last or now - reported >= self._report_every_s:
                self._log((now - started) / (self.done - first) * (self.steps - self.done))
                reported = now

    def report(self, **figures: float) -> None:
        """Figures whose means go on the next progress line."""
        for name, value in figures.items():
            self._figures[name].append(value)

    def save(self) -> None:
        if self._checkpoint is None:
            return
        state = {
            "settings": self._settings,
            "done": self.done,
            "parts": {name: part.state_dict() for name, part in self._parts.items()},
            "random": torch.get_rng_state(),
        }
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def finish(self) -> None:
        """Delete the checkpoint. Call this once the model file is written."""
        if self._checkpoint:
            self._checkpoint.unlink(missing_ok=True)

    def _log(self, left_s: float) -> None:
        means = "".join(f", {name} {fmean(values):.4g}" for name, values in self._figures.items())
        left = f"{left_s / 60:.0f} min" if left_s >= 90 else f"{left_s:.0f} s"
        log.info("%s: step %d of %d%s, %s left", self._label, self.done, self.steps, means, left)
        self._figures.clear()

    def _resume(self, path: Path) -> None:
        afresh = "Delete it to start afresh."
        try:
            state = torch.load(path, weights_only=True)  # so that loading runs no code from it
            if changed := sorted(
                name
                for name in state["settings"] | self._settings
                if state["settings"].get(name) != self._settings.get(name)
            ):
                raise InputError(f"{path}: left by a run with other {', '.join(changed)}. {afresh}")
            for name, part in self._parts.items():
                part.load_state_dict(state["parts"][name])
            torch.set_rng_state(state["random"])
            self.done = int(state["done"])
        except pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError, RuntimeError:
            raise InputError(f"{path}: damaged, or not this model's checkpoint. {afresh}") from None
        log.info("%s: resuming from step %d of %d", self._label, self.done, self.steps)
