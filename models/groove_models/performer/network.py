"""Two networks: one finds a take's hits, and the other says which drum each one means."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from groove_models import modelfile
from groove_models.audio import spectra
from groove_models.audio.sampler import Audio
from groove_models.beatbox import features
from groove_models.performer.sounds import STRETCHES

RATE_HZ = 44_100
HOP = 441
FRAME_S = HOP / RATE_HZ
BANDS = 48
SOUNDS = ("kick", "snare", "hat_closed", "hat_open")
_RANGE_DB = 70.0


def band_levels_db(samples: Audio) -> spectra.Array:
    return spectra.log_mel(
        samples, RATE_HZ, hop=HOP, bands=BANDS, low_hz=20, high_hz=15_000, floor_db=-150
    )


class Finder(nn.Module):
    """The first layers slide along the bands too, so a sound is known at any mouth's pitch."""

    def __init__(self, width: int = 56) -> None:
        super().__init__()
        self.range_db, self.sizes = _RANGE_DB, [1, 1, 1, len(SOUNDS)]
        self.edges = nn.Conv2d(2, 8, (3, 4), stride=(1, 2), padding=1)
        self.shapes = nn.Conv2d(8, 16, (3, 4), stride=(1, 2), padding=1)
        self.merge = nn.Conv1d(16 * BANDS // 8 + BANDS, width, 1)
        self.layers = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=spread, dilation=spread) for spread in (1, 2, 4, 8)
        )
        self.last = nn.Conv1d(width, sum(self.sizes), 1)

    def forward(self, levels_db: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Takes (clips, frames, BANDS) decibels below the recording's peak. Gives, for each frame,
        the logit of an onset, that onset's distance in frames, the logit of its being a mouth's,
        and the logits of SOUNDS."""
        levels = levels_db.clamp(min=-self.range_db) / 20 + 2
        rises = 2 * functional.pad(levels[:, 1:] - levels[:, :-1], (0, 0, 1, 0))
        shapes = self.shapes(self.edges(torch.stack([levels, rises], 1)).relu()).relu()
        pooled = torch.maximum(shapes[..., ::2], shapes[..., 1::2]).transpose(2, 3).flatten(1, 2)
        hidden = self.merge(torch.cat([pooled, levels.transpose(1, 2)], 1))
        for layer in self.layers:
            hidden = hidden + layer(hidden.relu())
        outputs = self.last(hidden.relu()).transpose(1, 2)
        onset, offset, mouth, sounds = outputs.split(self.sizes, 2)
        return onset[..., 0] - 3, offset[..., 0], mouth[..., 0], sounds


class Namer(nn.Module):
    """Hears each hit beside the take's average one. One person's snare is another's hi-hat, but it
    is mostly the darker and louder of their two."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.encode = nn.Sequential(
            nn.Conv1d(STRETCHES, 24, 5, 2, 2),
            nn.GELU(),
            nn.Conv1d(24, 32, 3, 2, 1),
            nn.GELU(),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(32 * features.BANDS // 4, width),
        )
        self.decide = nn.Sequential(
            nn.Linear(2 * width + 1, width),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(width, len(SOUNDS)),
        )

    def forward(self, shapes_db: Tensor, levels_db: Tensor) -> Tensor:
        """From (takes, hits, STRETCHES, bands) and (takes, hits), the log odds of SOUNDS."""
        takes, hits = levels_db.shape
        own = self.encode(shapes_db.flatten(0, 1) / 20 + 1.5).unflatten(0, (takes, hits))
        heard = torch.cat([own, levels_db[..., None] / 5], 2)
        return self.decide(torch.cat([own, heard - heard.mean(1, keepdim=True)], 2)).log_softmax(2)


class Network(nn.Module):
    metric: Tensor  # for `sounds.points`

    def __init__(self, namers: int = 6) -> None:
        super().__init__()
        self.register_buffer("metric", torch.eye(STRETCHES * features.BANDS))
        self.finder = Finder()
        # With so few performers to learn from, each namer has whims that the others outvote.
        self.namers = nn.ModuleList(Namer() for _ in range(namers))


def load(model: Path | None = None) -> Network:
    return modelfile.load(model or modelfile.shipped("performer"), "performer", Network)[0]
