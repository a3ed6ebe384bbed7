"""A taught feel, drawn: where each drum falls in the bar, and how hard."""

from pathlib import Path

import numpy as np

from groove_models import pictures
from groove_models.feel import kit
from groove_models.feel.strokes import BAR_STEPS, OFFSET, VELOCITY, Strokes
from groove_models.feel.teaching import Played


def draw(strokes: Strokes, predicted: Played, title: str, out: Path) -> None:
    """The take's strokes as faint dots, under the feel's mean for each drum and step."""
    pieces, rows = np.unique(strokes.pieces, return_inverse=True)
    places = strokes.steps % BAR_STEPS
    figure = pictures.new_figure(16, 1.8 + 0.9 * len(pieces))
    axes = figure.subplots()
    heights = rows + 0.7 * (strokes.played[:, VELOCITY] - 0.5)
    axes.scatter(places + strokes.played[:, OFFSET], heights, 9, "0.45", alpha=0.35, linewidths=0)
    cells, cell_of, counts = np.unique(
        rows * BAR_STEPS + places, return_inverse=True, return_counts=True
    )
    usual = counts >= min(strokes.bar_count / 8, int(counts.max()))
    offsets, velocities = (
        np.bincount(cell_of, part)[usual] / counts[usual] for part in predicted.T
    )
    row, place = np.divmod(cells[usual], BAR_STEPS)
    velocities = velocities.clip(0, 1)
    height = row + 0.7 * (velocities - 0.5)
    axes.hlines(height, place, place + offsets, "0.15", linewidth=1.2)
    marks = axes.scatter(place + offsets, height, 90, 127 * velocities, edgecolors="0.15", zorder=3)
    marks.set(cmap="plasma_r", clim=(0, 127))
    for x, y, offset in zip(place + offsets, height, offsets, strict=True):
        label = f"{round(offset * 15_000 / strokes.bpm):+d}"
        axes.annotate(label, (x, y), (0, 8), textcoords="offset points", ha="center", fontsize=8)
    axes.set_yticks(range(len(pieces)), [kit.PIECES[piece] for piece in pieces])
    axes.set_yticks(np.arange(len(pieces)) + 0.5, minor=True)
    axes.set_xticks(range(0, BAR_STEPS, 4), ["1", "2", "3", "4"])
    axes.set_xticks(range(BAR_STEPS), minor=True)
    axes.set(xlim=(-0.7, BAR_STEPS - 0.3), ylim=(-0.5, len(pieces) - 0.5), axisbelow=True)
    axes.set_title(title, parse_math=False)
    axes.set_xlabel("beat. Dots were played; circles are the feel, with their ms from the 16th")
    axes.grid(axis="x", color="0.5")
    axes.grid(which="minor", color="0.85")
    figure.colorbar(marks, label="velocity, also shown by height in the row", pad=0.01)
    pictures.save_figure(figure, out)
