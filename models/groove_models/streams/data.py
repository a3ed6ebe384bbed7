"""Two-bar examples: a flattened groove, and which of its onsets each stream played."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groove_models.datasets import candombe, two_hands
from groove_models.datasets import groove_midi as gmd
from groove_models.errors import InputError
from groove_models.hvo import STEPS
from groove_models.recordings import reader
from groove_models.recordings.recording import Recording
from groove_models.streams import grid
from groove_models.streams.clip import all_notes
from groove_models.streams.grid import BAR_STEPS, HITS, Pattern
from groove_models.streams.splits import SPLITS, STREAM_NAMES

PARTS = ("train", "validation", "test")
CREDITS = (gmd.CREDIT, candombe.CREDIT, two_hands.CREDIT)

# With `dynamics`, these are the thesis's five groupings, in three streams each.
_DRUM_GROUPS = {
    "kit": (
        gmd.KICK + gmd.LOW_TOM,
        gmd.SNARE + gmd.HIGHER_TOMS,
        gmd.CLOSED_HAT + gmd.OPEN_HAT + gmd.CRASH + gmd.RIDE,
    ),
    "rock": (gmd.KICK, gmd.SNARE, gmd.CLOSED_HAT + gmd.OPEN_HAT),
    "cymbals": (gmd.CRASH + gmd.RIDE, gmd.OPEN_HAT, gmd.CLOSED_HAT),
    "toms": (gmd.LOW_TOM, gmd.HIGHER_TOMS, gmd.RIDE),
}
_HELD_OUT = {"UC_222": "validation", "UC_242": "test", "UC_312": "test"}
_HELD_OUT |= {"taptamdrum/p3": "validation", "taptamdrum/p4": "test"}
_MIDI_SUFFIXES = (".mid", ".midi", ".rmi", ".kar", ".smf")
_MOST_FILES = 200_000  # the whole Lakh set
_MOST_BARS_OF_A_FILE = 2_000
_MOST_MIDI_WINDOWS = 200_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    grooves: Pattern  # (n, 3, STEPS)
    voices: Pattern  # (n, 3, 3, STEPS): three parts that flatten to the groove
    streams: NDArray[np.bool_]  # (n, splits, 3, STEPS)
    known: NDArray[np.bool_]  # (n, splits): the splits that the example says anything about
    parts: NDArray[np.int64]  # (n,): an index into PARTS
    takes: NDArray[np.int64]  # (n,): one number for each performance, whose windows are in order

    def __len__(self) -> int:
        return len(self.grooves)

    def __getitem__(self, chosen: NDArray[np.bool_] | NDArray[np.int64]) -> Examples:
        return Examples(*(column[chosen] for column in vars(self).values()))

    def part(self, name: str) -> Examples:
        return self[self.parts == PARTS.index(name)]

    def of_split(self, split: str) -> Examples:
        return self[self.known[:, SPLITS.index(split)]]

    def of_commonest_split(self) -> Examples:
        """Of the public sets, Groove MIDI."""
        return self.of_split(SPLITS[self.known.sum(axis=0).argmax()])


def _examples(voices: Pattern, hits: Mapping[str, NDArray], part: str) -> Examples:
    grooves = grid.flatten(voices)
    streams = np.zeros((len(grooves), len(SPLITS), 3, STEPS), bool)
    known = np.zeros((len(grooves), len(SPLITS)), bool)
    for split, played in hits.items():
        streams[:, SPLITS.index(split)], known[:, SPLITS.index(split)] = played, True
    parts = np.full(len(grooves), PARTS.index(part))
    examples = Examples(grooves, voices, streams, known, parts, np.zeros_like(parts))
    return examples[np.flatnonzero(grooves[:, HITS].any(axis=1))]


def _joined(takes: Iterable[Examples]) -> Examples:
    numbered = (replace(take, takes=take.takes + number) for number, take in enumerate(takes))
    columns = zip(*(vars(take).values() for take in numbered), strict=True)
    return Examples(*map(np.concatenate, columns))


def _part_by_name(name: str) -> str:
    """A tenth each for validation and test, whatever else the folder holds."""
    return {0: "validation", 1: "test"}.get(zlib.crc32(name.encode()) % 10, "train")


def _from_notes(
    beats: NDArray[np.float64],
    velocities: NDArray[np.int64],
    members: Mapping[str, Sequence[NDArray[np.bool_]]],
    part: str,
) -> Examples:
    """`members` marks the notes of each split's three streams. The first split has them all."""
    # A last bar that stops before its fourth beat is no bar.
    length = (int(grid.nearest_steps(beats).max(initial=0)) + 4) // BAR_STEPS * BAR_STEPS

    def voices(three: Sequence[NDArray[np.bool_]]) -> Pattern:
        parts = [grid.quantise(beats[chosen], velocities[chosen], length) for chosen in three]
        return grid.windows(np.stack(parts))

    splits = {split: voices(three) for split, three in members.items()}
    hits = {split: parts[:, :, HITS] for split, parts in splits.items()}
    return _examples(next(iter(splits.values())), hits, part)


def _from_drummers(folder: Path) -> Iterator[Examples]:
    for performance in gmd.load_performances(folder):
        if performance.metre == "4-4":
            notes = performance.notes
            members = {
                split: [np.isin(notes.pitches, group) for group in groups]
                for split, groups in _DRUM_GROUPS.items()
            }
            third = np.digitize(notes.velocities, np.quantile(notes.velocities, [1 / 3, 2 / 3]))
            members["dynamics"] = [third == 2, third == 1, third == 0]
            beats = notes.onsets_s * performance.bpm / 60
            yield _from_notes(beats, notes.velocities, members, performance.split)


def _from_candombe(folder: Path) -> Iterator[Examples]:
    order = [candombe.DRUMS.index(drum) for drum in STREAM_NAMES["candombe"]]
    for take in candombe.load_takes(folder):
        drums = np.stack(take.windows(), axis=-2)[:, order]
        part = _HELD_OUT.get(take.name, "train")
        yield _examples(drums, {"candombe": drums[:, :, HITS]}, part)


def _from_hands(folder: Path) -> Iterator[Examples]:
    for loop in two_hands.load_loops(folder):
        player = f"{loop.collection}/{loop.player}"
        few_players = loop.collection == "taptamdrum"
        part = _HELD_OUT.get(player, "train") if few_players else _part_by_name(player)
        left, right = loop.hands.hits
        hands = np.stack(loop.hands, axis=-2)
        voices = np.stack([*hands, 0 * hands[0]])
        yield _examples(voices[None], {"hands": np.stack([left, right, left * right])}, part)


def _three_parts(tracks: NDArray[np.int64], pitches: NDArray[np.int64]) -> list[NDArray[np.bool_]]:
    """The three busiest tracks, from low to high. Fewer are divided by pitch."""
    parts = [tracks == track for track in np.argsort(-np.bincount(tracks), kind="stable")[:3]]
    while len(parts) < 3:
        widest = parts.pop(int(np.argmax([len(set(pitches[part])) for part in parts])))
        low = pitches <= pitches[widest].mean()
        parts += [widest & low, widest & ~low]
    return sorted(parts, key=lambda part: pitches[part].mean() if part.any() else np.inf)


def _from_song(song: Recording, part: str, most: int) -> Examples:
    """A folder stands for one ensemble, so its streams are examples of every split."""
    if set(song.timeline.bar_lengths_beats) - {2.0, 4.0}:
        raise InputError(f"{song.name}: not in 4/4 or 2/4")
    beats, pitches, velocities, _, tracks = all_notes(song)
    three = _three_parts(tracks, pitches)
    if not all(each.any() for each in three):
        raise InputError(f"{song.name}: it has neither three tracks nor three pitches")
    used = np.any(three, axis=0) & (beats < 4 * _MOST_BARS_OF_A_FILE)
    members = dict.fromkeys(SPLITS, tuple(each[used] for each in three))
    examples = _from_notes(beats[used], velocities[used], members, part)
    if not len(examples):
        raise InputError(f"{song.name}: shorter than two bars")
    count = min(most, len(examples))
    return examples[np.linspace(0, len(examples) - 1, count).astype(np.int64)]


def _from_midi_folder(folder: Path) -> Examples:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _MIDI_SUFFIXES)
    paths = [path for path in paths if path.is_file() and not path.name.startswith("._")]
    if len(paths) > _MOST_FILES:
        raise InputError(f"{folder}: {len(paths):,} MIDI files, past the limit of {_MOST_FILES:,}")
    if not paths:
        raise InputError(f"{folder}: there is no MIDI file here, and no Groove MIDI archive")
    songs, faults = [], []
    for path in paths:
        part = _part_by_name(path.name) if len(paths) >= 20 else "train"
        try:
            songs.append(_from_song(reader.read(path), part, _MOST_MIDI_WINDOWS // len(paths)))
        except InputError as fault:
            faults.append(str(fault))
    causes = "".join(f"\n  {fault}" for fault in faults[:5]) + "\n  ..." * (len(faults) > 5)
    if not songs:
        raise InputError(f"{folder}: none of its MIDI files can be used:{causes}")
    if faults:
        log.warning("left out %d of %d files:%s", len(faults), len(paths), causes)
    return _joined(songs)


def is_public_data(folder: Path) -> bool:
    return folder.is_dir() and gmd.find_archive(folder) is not None


def load(folder: Path) -> Examples:
    """The public sets, or else a folder of multi-track MIDI."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    if not is_public_data(folder):
        return _from_midi_folder(folder)
    examples = list(_from_drummers(folder))
    for name, read in (("candombe", _from_candombe), ("two_hand_rhythms", _from_hands)):
        if (folder / name).is_dir():
            examples += read(folder)
        else:
            log.warning("%s has no %s folder, so that set is left out", folder, name)
    return _joined(examples)
