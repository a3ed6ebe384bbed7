"""The evaluation as pictures."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from groove_models.pictures import new_figure, save_figure
from groove_models.streams.evaluation import FOLLOW, MORPH, TURN, Figures, play, stream_hits
from groove_models.streams.grid import HITS, OFFSETS, VELOCITIES, Pattern
from groove_models.streams.player import Player
from groove_models.streams.splits import STREAM_NAMES


def _roll(axes: Axes, rows: list, knob: str, values: np.ndarray, title: str) -> None:
    """One pattern for each value of a knob. Darker is louder."""
    axes.pcolormesh(np.arange(1, 33), values, np.array(rows), cmap="Greys", vmin=0, vmax=1)
    axes.set(title=title, xlabel="step", ylabel=knob, xticks=range(1, 33, 4))


def _rolls(panels: list[Axes], player: Player, groove: Pattern) -> None:
    played = play(player, groove)
    low = [stream_hits(played, [d])[0] * played.velocities for d in TURN]
    _roll(panels[0], low, "density", TURN, "Stream 1 of an unseen groove")
    for axes, knob in zip(panels[1:3], ("rhythm", "accent"), strict=True):
        turns: list[dict[str, Any]] = [{knob: x} for x in TURN]
        rows = [play(player, groove, **turn).velocities for turn in turns]
        _roll(axes, rows, knob, TURN, "Its flattened output")
    rows = [play(player, groove, follow=0, morph=x).velocities for x in MORPH]
    _roll(panels[3], rows, "morph", MORPH, "A (0) to B (1), and beyond")
    rows = [play(player, groove, follow=x).velocities for x in FOLLOW]
    _roll(panels[4], rows, "follow", FOLLOW, "A (0) to the groove (1)")


def _curves(panels: list[Axes], figures: dict[str, Figures]) -> None:
    curves = (
        ("density", "share", "Share of the onsets played"),
        ("rhythm", "moved", "Share of movable onsets moved"),
        ("accent", "correlation", "Correlation with the groove's velocities"),
    )
    for axes, (knob, name, title) in zip(panels, curves, strict=False):
        if name in figures[knob]:
            axes.plot(figures[knob]["knob"], figures[knob][name], "o-")
        axes.set(title=title, xlabel=knob)
        axes.grid(alpha=0.3)
    placement = figures["moved onsets that the drummer plays next"]
    panels[3].bar(list(placement), list(placement.values()))
    panels[3].set(title="Moved onsets that the drummer plays next")
    split, scores = next(iter(figures["split F1"].items()))
    for shift, (name, f1) in zip((-0.2, 0.2), scores.items(), strict=True):
        panels[4].bar(np.arange(3) + shift, f1, 0.4, label=name)
    panels[4].set(
        title=f"F1 of the {split} split", xticks=range(3), xticklabels=STREAM_NAMES[split]
    )
    panels[4].legend(loc="lower right")


def _feel(panels: list[Axes], player: Player, grooves: Pattern) -> None:
    sources = {
        "unseen grooves": grooves,
        "through the VAE": player.redraw(grooves, seed=0),
        "random latents": player.invent(2000),
    }
    rows = ((VELOCITIES, "Velocities", (0, 1)), (OFFSETS, "Offsets, in 16ths", (-0.5, 0.5)))
    for axes, (row, title, span) in zip(panels, rows, strict=True):
        for name, patterns in sources.items():
            values = patterns[:, row][patterns[:, HITS] > 0]
            axes.hist(values, 25, range=span, density=True, histtype="step", label=name)
        axes.set(title=title)
    panels[0].legend(loc="upper left")


def save(path: Path, player: Player, grooves: Pattern, figures: dict[str, Figures]) -> None:
    figure = new_figure(16, 9)
    panels = list(figure.subplots(3, 4).flat)
    half_full = grooves[abs(grooves[:, HITS].sum(1) - 18).argmin()]
    _rolls(panels[:5], player, half_full)
    _curves(panels[5:10], figures)
    _feel(panels[10:], player, grooves[:4000])
    save_figure(figure, path)
