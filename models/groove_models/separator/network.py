"""From the band levels of a few bars: each lane's hits, and their share of the sound."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from groove_models import modelfile
from groove_models.drums.features import BANDS
from groove_models.drums.lanes import LANES

RANGE_DB = 80.0


class _Near(nn.Module):
    """Sets each frame beside those `spread` before and after it, to follow an attack or a tail."""

    def __init__(self, width: int, spread: int) -> None:
        super().__init__()
        self.spread, self.norm = spread, nn.LayerNorm(width)
        self.mix = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, frames: Tensor) -> Tensor:
        now = self.norm(frames)
        padded = functional.pad(now, (0, 0, self.spread, self.spread))
        before, after = padded[:, : -2 * self.spread], padded[:, 2 * self.spread :]
        return frames + self.mix(torch.cat([before, now, after], 2))


class _Far(nn.Module):
    """Attention, which finds the same drum where it sounds alone. Every other frame is enough."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * 64))
        self.merge = nn.Linear(64, width)

    def forward(self, frames: Tensor) -> Tensor:
        heads = self.project(frames).unflatten(2, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        query, key, value = heads.unbind(0)
        found = functional.scaled_dot_product_attention(query, key[:, :, ::2], value[:, :, ::2])
        return frames + self.merge(found.transpose(1, 2).flatten(2))


class Network(nn.Module):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.range_db, self.lanes = RANGE_DB, len(LANES)
        self.body = nn.Sequential(
            nn.Linear(3 * BANDS, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
            *(_Near(width, spread) for spread in (1, 2, 4)),
            _Far(width),
            *(_Near(width, spread) for spread in (8, 16)),
            _Far(width),
            *(_Near(width, spread) for spread in (3, 1)),
            nn.LayerNorm(width),
        )
        self.per_frame = nn.Linear(width, 2 * len(LANES))
        self.broad_masks = nn.Linear(width, len(LANES) * BANDS)
        self.detail_weights = nn.Linear(width, len(LANES) * 3)

    def forward(self, levels_db: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Takes (clips, frames, BANDS) decibels below the peak, and gives three sets of logits.

        The first two are (clips, LANES, frames): that the lane is struck, and how true a cut from
        there would be. The third adds BANDS: the share of the amplitude that is the lane's latest
        hit. It means something only after a hit of that lane.
        """
        levels = levels_db.clamp(min=-self.range_db) / 20 + 2
        padded = functional.pad(levels, (0, 0, 2, 1), value=-2.0)
        steps, rises = levels - padded[:, 1:-2], (padded[:, 3:] - padded[:, :-3]).relu()
        details = torch.stack([levels, 2 * steps, 2 * rises], 2)
        frames = self.body(details.flatten(2))
        onsets, fidelity = self.per_frame(frames).transpose(1, 2).chunk(2, 1)
        # A band's own level and rise give a mask more detail than the frame's summary holds.
        masks = self.detail_weights(frames).unflatten(2, (self.lanes, -1)) @ details / 2
        masks = masks + self.broad_masks(frames).view_as(masks)
        return onsets - 4, fidelity, masks.transpose(1, 2)


def load(model: Path | None = None) -> Network:
    return modelfile.load(model or modelfile.shipped("separator"), "separator", Network)[0]
