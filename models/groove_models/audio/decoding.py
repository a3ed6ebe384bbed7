"""The one module that knows about FFmpeg, which decodes every format, a video's sound included."""

import logging
import math
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groove_models.errors import InputError

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4_000, 768_000
_BLOCK_SAMPLES = 1 << 16
_INVERTED = -0.5  # a correlation between channels that no pair of microphones gives
_SEAM_S = 0.1  # where two MP3s are joined, the second's tag spoils a frame or two
_LONGEST_GAP_S = 10.0  # a damaged timestamp must not ask for hours of silence
# A playlist may name other files and network addresses, and none of them may be opened.
_THIS_FILE_ONLY = {"protocol_whitelist": "none"}

log = logging.getLogger(__name__)


class Block(NamedTuple):
    samples: NDArray[np.float32]  # (samples, channels)
    rate_hz: int


def decoded(path: Path) -> Generator[Block]:
    """At least one block, to the end of the stream. An inverted channel is turned back."""
    import av

    if not path.is_file():
        raise InputError(f"{path}: there is no such audio file")
    if not path.stat().st_size:
        raise InputError(f"{path}: it is empty")
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_THIS_FILE_ONLY) as container,
        ):
            runs = groupby(_frames(path, container), _form)
            blocks = chain.from_iterable(_blocks(path, frames) for _, frames in runs)
            if (first := next(blocks, None)) is None:
                raise InputError(f"{path}: it holds no audio")
            yield first
            yield from blocks
    except av.FFmpegError as error:
        raise InputError(f"{path}: damaged, or not an audio file ({error.strerror})") from None


def _frames(path: Path, container: InputContainer) -> Iterator[AudioFrame]:
    """What is missing or will not decode becomes silence, so that what follows keeps its time."""
    import av

    if not container.streams.audio:
        return
    last, lost_s, due_s = None, 0.0, math.inf
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
            skipped_s = (frames[0].time or 0) - due_s if frames else 0  # by the demuxer
            gap_s = skipped_s if skipped_s > _SEAM_S else 0
        except av.InvalidDataError:
            frames, gap_s = [], float((packet.duration or 0) * (packet.time_base or 0))
        lost_s, due_s = lost_s + gap_s, due_s + gap_s
        if last is not None and (count := round(min(gap_s, _LONGEST_GAP_S) * last.rate)):
            yield _silence_like(last, count)
        for last in frames:
            due_s = (due_s if last.time is None else last.time) + last.samples / last.rate
            yield last
    if lost_s > _SEAM_S:
        _warn_once(f"{path}: {lost_s:.1f} s of it is damaged, and is read as silence")


@lru_cache(maxsize=16)
def _warn_once(text: str) -> None:
    """A command may read one file several times."""
    log.warning("%s", text)


def _silence_like(frame: AudioFrame, count: int) -> AudioFrame:
    silence = type(frame)(frame.format, frame.layout, count)
    silence.rate = frame.rate
    for plane in silence.planes:
        plane.update(bytes(plane.buffer_size))
    return silence


def _form(frame: AudioFrame) -> tuple[int, str, str]:
    return frame.rate, frame.format.name, frame.layout.name


def _blocks(path: Path, frames: Iterable[AudioFrame]) -> Iterator[Block]:
    """From frames that all have one form."""
    import av

    as_floats = av.AudioResampler("flt", frame_size=_BLOCK_SAMPLES)
    products = np.zeros(1)  # of each pair of channels, so far
    for frame in chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            if not LOWEST_RATE_HZ <= frame.rate <= HIGHEST_RATE_HZ:
                raise InputError(
                    f"{path}: its sample rate is {frame.rate} Hz; it must be from "
                    f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
                )
        for block in as_floats.resample(frame):
            samples = block.to_ndarray().reshape(block.samples, -1).astype(np.float32, copy=False)
            if not np.isfinite(samples).all():
                raise InputError(f"{path}: damaged: some samples are not numbers")
            if samples.shape[1] > 1:
                products = products + samples.T @ samples
                levels = np.sqrt(products.diagonal())
                inverted = products[0] < _INVERTED * levels[0] * levels
                samples = np.where(inverted, -samples, samples)
            yield Block(samples, block.rate)
