"""The demo's input: a kit beat, a candombe pattern and a lead line, all dead on the grid."""

from collections.abc import Iterator
from itertools import cycle

from groove_daemon.core.midi import NOTE_OFF, NOTE_ON, message

type Timed = tuple[float, bytes]  # 16ths, MIDI bytes

DRUM_CHANNEL, LEAD_CHANNEL = 10, 1
STEPS_PER_BEAT, STEPS_PER_BAR = 4, 16
MADERA = 37
_DRUM_VELOCITY = 92  # one for all, so that every accent heard is the engine's

type Pattern = dict[int, str]  # for each note, bars of 16ths

BEAT: Pattern = {
    42: "xxxxxxxxxxxxxxxx xxxxxxxxxxxxxx..",  # hi-hat
    46: "................ ..............x.",  # open hi-hat
    36: "x.x.......x..x.. x.x....x..x.....",  # kick
    38: "....x..x.x..x..x ....x....x..x..x",  # snare
}

# The repique player keeps the clave on the shell, then answers on the head.
CANDOMBE: Pattern = {
    42: ".xxx.xxx.xxx.xxx .xxx.xxx.xxx.xxx .xxx.xxx.xxx.xxx .xxx.xxx.xxx.xxx",  # chico
    36: "x..x....x..xx... x..x.x..x..xx... x..x....x..xx... x..x.x.xx..xx.x.",  # piano
    37: "x..x..x...x.x... x..x..x...x.x... x..x............ ................",  # madera
    38: "................ ................ ......xxx.xxx.xx x.xxx.xx.x.xx...",  # repique
}

# (16ths, note, velocity) in A minor, with 0 for a rest. Long notes, quick runs, and a wide range
# of pitch and force give Middleman something to answer.
_LEAD = (
    *((3, 57, 70), (3, 60, 76), (2, 62, 82), (14, 64, 96), (2, 0, 0)),
    *((1, 67, 72), (1, 64, 66), (1, 62, 70), (1, 60, 64), (2, 62, 80), (2, 55, 62)),
    *((10, 57, 58), (2, 0, 0), (1, 60, 70), (1, 62, 78), (1, 64, 86), (1, 67, 94)),
    *((3, 69, 104), (3, 72, 110), (8, 71, 98), (2, 0, 0)),
    *((1, 69, 88), (1, 72, 92), (1, 74, 100), (3, 76, 116), (2, 79, 112), (14, 81, 124), (2, 0, 0)),
    *((1, 79, 100), (1, 76, 92), (1, 74, 88), (1, 72, 84), (2, 74, 94), (2, 67, 78)),
    *((3, 72, 86), (3, 71, 76), (4, 67, 68), (2, 64, 62), (18, 69, 80), (2, 0, 0)),
)


def _note(channel: int, note: int, velocity: int, step: int, steps: float) -> Iterator[Timed]:
    yield step, message(NOTE_ON, channel, note, velocity)
    yield step + steps, message(NOTE_OFF, channel, note, 0)


def drums(steps: range, pattern: Pattern = CANDOMBE, only: int | None = None) -> Iterator[Timed]:
    for note, written in pattern.items():
        row = written.replace(" ", "")
        if only:  # the clave alone has nobody to answer it, so it keeps to its first bar
            row = row[:STEPS_PER_BAR] if note == only else "."
        for step in steps:
            if row[step % len(row)] == "x":
                yield from _note(DRUM_CHANNEL, note, _DRUM_VELOCITY, step, 0.5)


def lead(steps: range) -> Iterator[Timed]:
    step = steps.start
    for length, note, velocity in cycle(_LEAD):
        if step >= steps.stop:
            return
        if note:
            held = min(length, steps.stop - step) - 0.1
            yield from _note(LEAD_CHANNEL, note, velocity, step, held)
        step += length
