"""One window of a prompt through all three networks. The command and the exports both run this."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from groove_models import modelfile
from groove_models.drums.features import FRAME_S, network_input
from groove_models.drums.network import Network


class Player(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.frame_s = FRAME_S
        self.onset_logit = -0.8  # generous, because the flow may leave an onset unplayed
        self.temperature = 0.5

    @classmethod
    def load(cls, model: Path | None = None) -> Player:
        network, _ = modelfile.load(model or modelfile.shipped("drums"), "drums", Network)
        return cls(network).eval()

    def forward(
        self, levels_db: Tensor, timbre: Tensor, noise: Tensor, steps: Tensor, guidance: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Takes (frames, BANDS) decibels below the prompt's peak, 1 for each lane that has a sound,
        and (frames, STATE) normal noise. Gives each onset's time in seconds, the chance that each
        lane is heard in it, and the velocity at which each lane plays it (0 to 1; 0 is a rest)."""
        features = network_input(levels_db[None])
        frames, times_s = self._onsets(features)
        context, guess = self.network.reader(features, frames[None], times_s[None])
        # Two rows: the flow with the rhythm, and without it.
        rhythm = torch.cat([context, guess], -1).expand(2, -1, -1)
        heeded = torch.tensor([1.0, 0.0])
        state = self.temperature * noise[frames]
        for step in range(int(steps)):
            level = 1 - step / steps.float()
            both = self.network.flow(
                state.expand(2, -1, -1),
                level.expand(2),
                rhythm,
                heeded,
                timbre.expand(2, -1),
                times_s.expand(2, -1),
            )
            clean = _guided(both[0], both[1], guidance)
            state = state + (clean - state) / (steps - step)  # Euler, on a straight path
        hits, loudness = state.chunk(2, -1)
        velocities = (hits > 0) * timbre * (loudness / 2 + 0.5).clamp(0.05, 1.0)
        return times_s[1:], guess[0, 1:, : timbre.shape[0]].sigmoid(), velocities[1:]

    def _onsets(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Frames and times. The first is padding, so that silence makes no empty tensor."""
        logits, offsets = self.network.onsets(features)
        peaks = (logits == functional.max_pool1d(logits[None], 5, 1, 2)[0]) & (
            logits > self.onset_logit
        )
        frames = peaks[0].nonzero()[:, 0]
        times_s = (frames + offsets[0][frames].clamp(-1.0, 1.0)) * self.frame_s
        return functional.pad(frames, (1, 0)), functional.pad(times_s, (1, 0), value=float("nan"))


def _guided(heeding: Tensor, free: Tensor, guidance: Tensor) -> Tensor:
    """Classifier-free guidance. Past 1 it firms up which lanes sound, and leaves the velocities,
    which would only clip."""
    logits, loudness = heeding.chunk(2, -1)
    free_logits, free_loudness = free.chunk(2, -1)
    hits, free_hits = torch.tanh(logits / 2), torch.tanh(free_logits / 2)
    hits = (free_hits + guidance * (hits - free_hits)).clamp(-1.0, 1.0)
    loudness = free_loudness + guidance.clamp(max=1.0) * (loudness - free_loudness)
    return torch.cat([hits, loudness], -1)
