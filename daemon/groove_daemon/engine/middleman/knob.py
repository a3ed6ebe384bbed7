"""A parameter's values as MIDI or OSC messages, in both directions."""

from groove_daemon.core.midi import BEND, CC, PRESSURE, kind_of
from groove_daemon.engine.ledger import Ledger
from groove_models.middleman.knob import Knob
from groove_models.middleman.parameters import Destination, Parameter
from groove_models.middleman.place import Place

type Positions = dict[tuple[int, int], int]  # the performer's last value, by kind and CC number


def position_of(data: bytes) -> tuple[tuple[int, int], int] | None:
    """An entry for `Positions`, if the message is one that a parameter could be sent as."""
    kind = kind_of(data)
    if kind == CC:
        return (CC, data[1]), data[2]
    if kind == BEND:
        return (BEND, 0), data[2] << 7 | data[1]
    return ((PRESSURE, 0), data[1]) if kind == PRESSURE else None


class SynthKnob(Knob):
    def __init__(
        self,
        parameter: Parameter,
        place: Place,
        to: Destination,
        ledger: Ledger,
        output: str,
        channel: int,
    ) -> None:
        super().__init__(parameter, place, to)
        self._ledger, self._output = ledger, output
        kind = {"bend": BEND, "pressure": PRESSURE}.get(to.kind, CC)
        self._status = kind | channel - 1
        self.heard_as = [] if to.kind == "osc" else [(kind, to.number)]
        if to.kind == "cc14":
            self.heard_as.append((CC, to.number + 32))

    def hear(self, now_s: float, positions: Positions) -> None:
        """Take the performer's value, if they have given one."""
        coarse, *fine = [positions.get(key) for key in self.heard_as] or [None]
        if coarse is not None:
            self.touch(now_s, coarse << 7 | (fine[0] or 0) if fine else coarse)

    def send(self, value: int, before: int | None) -> None:
        to, status = self.to, self._status
        send, kind = self._ledger.send, to.kind
        if kind == "cc":
            send(self._output, bytes((status, to.number, value)))
        elif kind == "cc14":
            if before is None or before >> 7 != value >> 7:
                send(self._output, bytes((status, to.number, value >> 7)))
            send(self._output, bytes((status, to.number + 32, value & 127)))
        elif kind == "bend":
            send(self._output, bytes((status, value & 127, value >> 7)))
        elif kind == "pressure":
            send(self._output, bytes((status, value)))
        else:
            self._ledger.send_osc(self._output, to.address, (value / self.top,))
