"""One-shot sounds: the drum kits, with one fixed split, and the hand drums."""

from collections import defaultdict
from pathlib import Path

from groove_models.audio import files
from groove_models.audio.sampler import Audio
from groove_models.datasets import hydrogen
from groove_models.errors import InputError

Kit = dict[str, list[Audio]]  # each instrument's takes, from soft to loud

CREDIT = "Drum samples provided by DrumGizmo.org (MuldjordKit by Lars Muldjord, CC BY 4.0)"

# The five fugue kits share a maker, and perhaps cymbals, so they stay together.
SPLITS = {
    "train": (
        "audiophob",
        "freesound_mix_a",
        "fugue_distkit",
        "fugue_sdbkit",
        "fugue_synthkit",
        "fugue_x0xproc1",
        "fugue_x0xproc2",
        "muldjord",
    ),
    "validation": ("freesound_mix_b", "sonic_pi"),
    "test": ("big_rusty", "tr808", "virtuosity"),
}
HAND_DRUMS = ("body", "bongos", "congas", "darbuka", "wood")

# Every kit has a kick, a snare and both hi-hats. Toms and cymbals vary.
_NOTES = {
    "kick": (35, 36),
    "snare": (37, 38, 40),
    "hat_closed": (22, 42, 44),
    "hat_open": (26, 46),
    "tom_low": (41, 43, 58),
    "tom_mid": (45, 47),
    "tom_high": (48, 50),
    "crash": (49, 52, 55, 57),
    "ride": (51, 53, 59),
}
INSTRUMENTS = tuple(_NOTES)
# General MIDI, with the edges and rims of the Roland kit in Groove MIDI.
INSTRUMENT_OF_NOTE = {note: name for name, notes in _NOTES.items() for note in notes}
DRUM_OF_INSTRUMENT = {"kick": "kick", "snare": "snare", "hat_closed": "hihat", "hat_open": "hihat"}


def _load(folder: Path, sample_rate_hz: int) -> Kit:
    kit: Kit = defaultdict(list)
    for path in sorted(folder.glob("*_[0-9].flac")):
        kit[path.stem.rpartition("_")[0]].append(files.read(path, sample_rate_hz))
    if not kit:
        raise InputError(f"{folder}: no single hits there (files named like kick_1.flac)")
    return dict(kit)


def load_kits(data: Path, split: str, sample_rate_hz: int) -> dict[str, Kit]:
    """The kits of one split, by name. `data` is the folder that holds `drum_kits`.

    The test kits were looked at in tuning. The split "fresh" has kits that never were.
    """
    if split == "fresh":
        return hydrogen.load_kits(data, sample_rate_hz)
    return {name: _load(data / "drum_kits" / name, sample_rate_hz) for name in SPLITS[split]}


def load_hand_drums(data: Path, sample_rate_hz: int) -> dict[str, Kit]:
    """Each group's strokes, such as `["body"]["hand_clap"]`. `data` holds `hand_drums`."""
    return {name: _load(data / "hand_drums" / name, sample_rate_hz) for name in HAND_DRUMS}
