"""An endless supply of drum sounds. Eight kits are too few to learn what any kick is like."""

from collections.abc import Iterable

import numpy as np
from scipy import signal

from groove_models.audio.drum_synthesis import between, filtered, on_a_real_kit, synthesised, varied
from groove_models.audio.files import Samples
from groove_models.datasets.kits import Kit
from groove_models.voice.frames import RATE_HZ
from groove_models.voice.onsets import attack_sample, levelled

# Each family of drum, and the mouth sound that stands for it.
MOUTH_SOUND = {
    "kick": "kick",
    "snare": "snare",
    "hat_closed": "hat_closed",
    "hat_open": "hat_open",
    "tom": "kick",
    "cymbal": "hat_open",
}
_MEMBERS = {"tom": ("tom_low", "tom_mid"), "cymbal": ("crash", "ride")}

type Rng = np.random.Generator


def family_of(instrument: str) -> str:
    if instrument in _MEMBERS["cymbal"]:
        return "cymbal"
    return "tom" if instrument.startswith("tom") else instrument


def by_family(kits: Iterable[Kit]) -> dict[str, list[list[Samples]]]:
    """Each family's drums, as lists of takes."""
    drums: dict[str, list[list[Samples]]] = {family: [] for family in MOUTH_SOUND}
    for kit in kits:
        for instrument, takes in kit.items():
            if instrument != "tom_high":  # in its first 5 ms it is too like a snare
                drums[family_of(instrument)].append(takes)
    return drums


def draw(family: str, recorded: list[list[Samples]], rng: Rng) -> Samples:
    """A recorded drum or a synthetic one; varied, levelled and cut at its attack."""
    if recorded and rng.random() < 0.6:
        takes = recorded[rng.integers(len(recorded))]
        sound = takes[rng.integers(len(takes))]
    else:
        sound = synthesised(rng, str(rng.choice(_MEMBERS.get(family, (family,)))))
    if family != "snare" and rng.random() < 0.4:
        sound = on_a_real_kit(rng, sound, MOUTH_SOUND[family] == "kick")
    sound = _equalised(varied(rng, sound), rng)
    return levelled(sound[max(attack_sample(sound, 0.05) - 8, 0) :], within_s=0.02)


def _equalised(sound: Samples, rng: Rng) -> Samples:
    for _ in range(2):
        peak = signal.iirpeak(between(rng, 80, 12_000), rng.uniform(0.8, 2), fs=RATE_HZ)
        # The faint offset keeps the filter's tail clear of denormal numbers, which are slow.
        sound = sound + (between(rng, 0.35, 2.8) - 1) * signal.lfilter(*peak, sound + 1e-12)
    if rng.random() < 0.2:  # a low sample rate, or an MP3
        sound = filtered(sound + 1e-12, "lowpass", between(rng, 6000, 15_000), 6)
    return sound
