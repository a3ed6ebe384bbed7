"""The one table of controls. The profile, --set, mappings, OSC, the panel and the docs use it."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from groove_models.errors import nearest
from groove_models.feel.names import CHOICES as FEELS
from groove_models.streams.splits import SPLITS

type Value = float | str
type Kind = Literal["number", "whole", "switch", "choice", "button"]

_SWITCH_WORDS = {"true": 1, "on": 1, "yes": 1, "false": 0, "off": 0, "no": 0}


@dataclass(frozen=True)
class Control:
    name: str
    help: str
    kind: Kind = "number"
    low: float = 0
    high: float = 1
    default: Any = 0
    choices: tuple[str, ...] = ()
    acts: bool = False  # setting it does something, even to the value that it has

    def parse(self, value: object, *, clamp: bool = False) -> Any:
        """A user's value as the engine holds it. A choice may be given by its place, from 0."""
        word = str(value).strip().lower()
        if word in self.choices:
            return word
        if self.kind in ("switch", "button") and word in _SWITCH_WORDS:
            return _SWITCH_WORDS[word]
        try:
            number = float(word)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            hint = nearest(word, self.choices) if self.choices else f"it takes {self.span}"
            raise ValueError(f"{self.name} cannot be {word[:40]!r}; {hint}")
        exact = self.kind == "number" or number.is_integer()
        if not clamp and not (exact and self.low <= number <= self.high):
            raise ValueError(f"{self.name} cannot be {number:g}; it takes {self.span}")
        return self.nearest_value(number)

    def nearest_value(self, number: float) -> Any:
        number = min(max(number, self.low), self.high)
        if self.kind == "number":
            return float(number)
        whole = math.floor(number + 0.5)
        return self.choices[whole] if self.choices else whole

    @property
    def span(self) -> str:
        if self.kind in ("number", "whole"):
            whole = "a whole number from " if self.kind == "whole" else ""
            return f"{whole}{self.low:g} to {self.high:g}"
        return ", ".join(self.choices) or "0 or 1"


def _number(name: str, low: float, high: float, default: float, help: str) -> Control:
    return Control(name, help, "number", low, high, float(default))


def _switch(name: str, help: str, *, acts: bool = False) -> Control:
    return Control(name, help, "switch", acts=acts)


def _button(name: str, help: str) -> Control:
    return Control(name, help, "button", acts=True)


def _choice(name: str, choices: tuple[str, ...], help: str) -> Control:
    return Control(name, help, "choice", 0, len(choices) - 1, choices[0], choices)


_TABLE = (
    _number("clock.bpm", 20, 300, 120, "The tempo."),
    _switch("clock.run", "Run the clock. Setting it to 1 makes that instant beat one.", acts=True),
    _button("clock.tap", "Tap the tempo."),
    _button("clock.downbeat", "Say that now is beat one."),
    _switch("clock.follow", "Our own clock follows the playing. An outside clock still leads."),
    _button("clock.halve", "Halve the tempo."),
    _button("clock.double", "Double the tempo."),
    Control("clock.click", "Sound the profile's click.", "switch", default=1),
    _choice("groove.feel", FEELS, "Whose timing and dynamics the drums take."),
    _button("groove.learn", "Take the feel from the last eight bars played."),
    _number("groove.amount", 0, 2, 1, "0 leaves timing as played; 1 is the feel as measured."),
    _number("groove.amount.low", 0, 1, 1, "Scales the feel for kicks."),
    _number("groove.amount.mid", 0, 1, 1, "Scales the feel for snares and toms."),
    _number("groove.amount.high", 0, 1, 1, "Scales the feel for hats, cymbals and the rest."),
    _number("groove.swing", 0, 1, 0, "Adds swing, from straight to triplets."),
    _number("groove.dynamics", 0, 1, 1, "0 leaves velocities as played."),
    _number("groove.variation", 0, 2, 1, "0 is the model's mean; 1 varies as the drummers do."),
    _number("groove.quantize", 0, 1, 0, "How much of your own timing is taken out first."),
    *(
        _number(f"streams.density.{n}", 0, 1, default, f"The share of onsets in stream {n}.")
        for n, default in enumerate((0.3, 0.3, 0.7), 1)
    ),
    *(_switch(f"streams.mute.{n}", f"Silence stream {n}.") for n in (1, 2, 3)),
    _number("streams.microtiming", 0, 1, 1, "0 plays on the grid."),
    _number("streams.rhythm", 0, 1, 1, "1 keeps the groove's onsets; 0 is furthest from them."),
    _number("streams.accent", 0, 1, 1, "1 keeps the groove's accents; 0 turns them over."),
    _number("streams.fill", 0, 2, 1, "How many onsets, as a multiple of the groove's."),
    _choice("streams.split", SPLITS, "The kind of ensemble that the streams imitate."),
    _number("streams.morph", -1, 2, 0, "0 is A and 1 is B; beyond them it extrapolates."),
    _number("streams.follow", 0, 1, 1, "0 is the A–B line; 1 is the live groove."),
    _number("streams.variation", 0, 1, 0, "How much the pattern changes from pass to pass."),
    _number("streams.sweep", 0, 1, 0, "How far an oscillator moves the morph between A and B."),
    Control("streams.sweep.bars", "The length of one sweep, there and back.", "whole", 1, 64, 8),
    _button("streams.snap.a", "Store the last two bars played as A."),
    _button("streams.snap.b", "Store the last two bars played as B."),
    _button("streams.random.a", "Store a random groove as A."),
    _button("streams.random.b", "Store a random groove as B."),
    _button("streams.undo", "Put back what the last snap or random groove replaced."),
    _switch("streams.hold", "Freeze the two bars."),
    _switch("streams.overdub", "Add to the two bars in place of replacing them."),
    _button("streams.clear", "Empty the two bars."),
    _number("middleman.amount", 0, 1, 1, "0 puts each parameter back where you last had it."),
    _number("middleman.amount.notes", 0, 1, 1, "How much is heard of what follows the notes."),
    _number("middleman.amount.phrase", 0, 1, 1, "How much is heard of what repeats over a phrase."),
    _number("middleman.amount.song", 0, 1, 1, "How much is heard of what follows the song."),
    _switch("middleman.record", "Record notes and knob moves as a take."),
    _button("middleman.teach", "Teach from the takes, and swap the model in."),
    _button("middleman.undo", "Set the last take or teaching aside."),
    _button("middleman.redo", "Bring back what was last set aside."),
    _button("middleman.forget", "Start afresh: no takes, and the profile's model. Undoable."),
    _choice("mic.learn", ("off", "kick", "snare", "hihat"), "Hear sounds as examples of this."),
    _button("mic.forget", "Drop the microphone's examples."),
    _number("voice.mix", 0, 1, 1, "0 is the dry input; 1 is all vocal percussion."),
    _button("voice.learn", "Listen to the next bars of the kit, and adapt the voice to them."),
    Control("scene.store", "Store every control, with A and B.", "whole", 1, 128, 1, acts=True),
    Control("scene.recall", "Bring back a stored scene.", "whole", 1, 128, 1, acts=True),
    _switch("scene.wait", "Change scenes and songs on the next bar line, not at once."),
    Control(
        "song.select", "Go to a song, by its place in the list.", "whole", 1, 128, 1, acts=True
    ),
    _button("song.next", "Go to the next song."),
    _button("song.previous", "Go to the song before."),
    _button("capture", "Write what was just played, and what came out, to a MIDI file."),
    _button("feedback.send", "Send every control to the outputs that have feedback on."),
    _switch("bypass", "Routes forward unchanged, and streams are silent."),
    _button("panic", "End every sounding note. Streams wait for the next note or Start."),
)

CONTROLS = {control.name: control for control in _TABLE}


def unknown(name: str) -> str:
    return f"there is no control {name[:60]!r}; {nearest(name[:60], CONTROLS)}"


def find(name: str) -> Control:
    if name not in CONTROLS:
        raise ValueError(unknown(name))
    return CONTROLS[name]
