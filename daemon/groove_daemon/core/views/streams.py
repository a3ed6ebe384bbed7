from typing import TypedDict

type Onsets = list[list[float]]  # each a step, a velocity, and an offset in steps


class StreamsView(TypedDict):
    a: Onsets
    b: Onsets
    groove: Onsets
    output: Onsets
    streams: list[Onsets]
    names: tuple[str, ...]
    morph: float
    silent: bool
    waiting: bool  # for the clock to be sure of the player's beat
