"""Audio blocks in, hits out, about 13 ms after each attack."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from groove_models import modelfile, torchscript
from groove_models.beatbox.examples import ATTACK_FRAMES, DRUMS, SOUND_FRAMES, Examples, sound_of
from groove_models.beatbox.features import BANDS, FLOOR_DB, LAGS, Bands, Levels
from groove_models.beatbox.network import AGES, NOTE_AGE, Network
from groove_models.beatbox.recogniser import Recogniser

_UNSURE_LOG = np.log(0.15)  # a hit is heard when the chance of none is below this
_WAIT_FRAMES = NOTE_AGE - 0.3
_SHORTEST_GAP_S = 0.055
_USUAL_VELOCITY = 96
_USUAL_LEVEL_RATE = 0.06  # a hit's pull on the usual level: slow enough to keep accents
_AGE_FRAMES = np.arange(1, AGES + 1)


class Hit(NamedTuple):
    time_s: float  # of the attack, from the first sample fed
    drum: str  # one of DRUMS
    velocity: int


class Listener:
    """Slow to make. One thread calls `feed`; any may set `examples` and `learning`."""

    def __init__(
        self, sample_rate_hz: float, examples: Examples | None = None, model: Path | None = None
    ) -> None:
        self.examples = examples or Examples()
        self.learning: str | None = None  # while this names a drum, each hit is an example of it
        network, _ = modelfile.load(model or modelfile.shipped("beatbox"), "beatbox", Network)
        self._network = torchscript.compile_for_play(
            network, [torch.zeros(2, len(LAGS), BANDS + 1)]
        )
        self._metrics = network.attack_metric.numpy(), network.sound_metric.numpy()
        self._sample_rate_hz = sample_rate_hz
        self.restart()

    def restart(self) -> None:
        """Begin a new stream at time 0. The examples stay."""
        self._bands = Bands(self._sample_rate_hz)
        self._frame_s = self._bands.hop / self._sample_rate_hz
        self._past_db = np.full((LAGS[-1], BANDS + 1), FLOOR_DB, np.float32)
        self._frames = 0
        self._last_attack_s = -np.inf
        self._usual_db: dict[str, float] = {}
        self._recogniser = Recogniser(self.examples, *self._metrics)
        self._sounding: deque[tuple[int, str | None]] = deque()  # a note's frame, and `learning`

    def feed(self, block: NDArray[np.float32]) -> list[Hit]:
        """Mono samples, of any number. Work and memory are in proportion to the block."""
        if not np.isfinite(block).all():  # one would poison the running peak for good
            block = np.nan_to_num(block, posinf=0, neginf=0)
        fresh_db = self._bands.feed(block)
        if not len(fresh_db):
            return []
        levels_db = np.concatenate([self._past_db, fresh_db])
        contexts_db = levels_db[np.arange(LAGS[-1], len(levels_db))[:, None] - LAGS]
        self._past_db = levels_db[-LAGS[-1] :]
        first, self._frames = self._frames, self._frames + len(fresh_db)
        ages, drums, loudness_db = (x.numpy() for x in self._network(torch.from_numpy(contexts_db)))

        history = levels_db, first - int(LAGS[-1])
        hits = []
        for index in np.flatnonzero(ages[:, 0] < _UNSURE_LOG).tolist():
            frame = first + index
            age_frames = np.average(_AGE_FRAMES, weights=np.exp(ages[index, 1:]))
            attack_s = float(frame + 1 - age_frames) * self._frame_s
            if age_frames >= _WAIT_FRAMES and attack_s - self._last_attack_s >= _SHORTEST_GAP_S:
                self._last_attack_s = attack_s
                self._learn_from_ended_sounds(frame, *history)
                self._sounding.append((frame, learning := self.learning))
                attack_db = sound_of(levels_db[LAGS[-1] + index + ATTACK_FRAMES])
                drum = learning or self._name(attack_db, drums[index])
                # Alone, the network's guess at the coming peak would flatten accents.
                level_db = (loudness_db[index] + attack_db.max()) / 2
                hits.append(Hit(max(attack_s, 0), drum, self._velocity(drum, level_db)))
        self._learn_from_ended_sounds(self._frames - 1, *history)
        return hits

    def _learn_from_ended_sounds(self, now: int, levels_db: Levels, oldest: int) -> None:
        """`levels_db` begins at frame `oldest`."""
        while self._sounding and self._sounding[0][0] + SOUND_FRAMES[-1] <= now:
            frame, taught = self._sounding.popleft()
            sound_db = sound_of(levels_db[frame - oldest + SOUND_FRAMES])
            if taught:
                self.examples = self.examples.adding(taught, sound_db)
            else:
                self._recogniser.review(sound_db)

    def _name(self, attack_db: Levels, log_odds: NDArray[np.float32]) -> str:
        if self._recogniser.examples is not self.examples:
            self._recogniser = Recogniser(self.examples, *self._metrics)
        return DRUMS[int(np.argmax(log_odds + self._recogniser.evidence(attack_db)))]

    def _velocity(self, drum: str, loudness_db: float) -> int:
        """Against this drum's usual level: a mouth's hi-hat is far quieter than its kick."""
        usual_db = self._usual_db.get(drum, loudness_db)
        above_db = float(loudness_db - usual_db)
        self._usual_db[drum] = usual_db + _USUAL_LEVEL_RATE * above_db * (3 if above_db > 6 else 1)
        return min(127, max(1, round(_USUAL_VELOCITY * 10 ** (above_db / 40))))
