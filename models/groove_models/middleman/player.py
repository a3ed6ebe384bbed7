"""A taught network, compiled and ready for notes."""

from array import array
from functools import cache
from struct import Struct

import torch

from groove_models.middleman.features import LEAD_IN_STEPS, NAMES, Features
from groove_models.middleman.network import Layout, Network, Step
from groove_models.torchscript import Compiled, compile_for_play


@cache
def compiled_step() -> Compiled:
    """Compiling holds the GIL, so a model that is swapped in on stage must need none of it."""
    weights, cell = torch.zeros(1, 1), torch.zeros(1)
    return compile_for_play(Step(), [weights, weights, *(cell.clone() for _ in range(11))])


class Player:
    """One performance through one network. Once made, it is safe on the playing thread."""

    def __init__(self, network: Network, like: Player | None = None) -> None:
        """`like` is a player of the same network that has heard no note, to start from quickly."""
        self.follows_bar, self.placed = network.follows_bar, any(network.places)
        self._layout: Layout = like._layout if like else Layout(network)
        layout = self._layout
        memory = array("f", [0.0]) * (layout.features_at + len(NAMES))
        self._memory: array[float] = memory
        self._inputs = memoryview(memory)[layout.features_at :]
        self.features = Features(self._inputs, network.stepping)
        self._outputs = memoryview(memory)[layout.outputs_at :]
        self._read = Struct(f"{layout.outputs}f").unpack_from
        self._arguments = tuple(layout.forward(torch.frombuffer(memory, dtype=torch.float32)))
        self._forward = compiled_step()
        self._decoding, at = [], 0
        for each in network.taught:
            half = (each.high - each.low) / 2
            self._decoding.append((at, each.low + half, half, each.levels))
            at += each.outputs
        if like:
            memoryview(memory)[:] = memoryview(like._memory)
        else:
            for _ in range(LEAD_IN_STEPS):
                self.step()
        if not network.learners:  # its outputs never change, so a note need not wait for them
            self._forward = lambda *_: None

    def take_over(self, other: Player) -> None:
        """Carry on with what another player has heard, such as the keys that are down."""
        self._inputs[:] = other._inputs
        stepping, self.features = self.features.stepping, other.features
        self.features.values, self.features.stepping = self._inputs, stepping

    def step(self) -> list[float]:
        """Call after `features.step`. Gives each parameter, from 0 to 1 and in its taught range."""
        self._forward(*self._arguments)
        outputs = self._read(self._outputs)
        values = []
        for at, middle, half, levels in self._decoding:
            if levels:
                scores = outputs[at + 1 : at + 1 + len(levels)]
                values.append(levels[scores.index(max(scores))])
            else:
                value = outputs[at]
                values.append(middle + half * (1.0 if value > 1 else value if value > -1 else -1.0))
        return values
