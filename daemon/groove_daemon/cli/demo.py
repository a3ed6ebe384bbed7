"""`demo [-o OUT.wav] [--bars N]`"""

import argparse
import logging
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from groove_daemon.core.text import printable
from groove_models.errors import InputError
from groove_models.files import unused

if TYPE_CHECKING:
    from groove_daemon.offline.demo.script import Caption

_USUAL_BARS, _MOST_BARS = 36, 1000

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-o", "--output", type=Path, metavar="OUT.wav", help="write a .wav, .flac or .aiff file"
    )
    where.add_argument("--device", help="play on this audio device: any part of its name")
    parser.add_argument(
        "--bars", type=int, default=_USUAL_BARS, metavar="N", help="its length (%(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from groove_daemon.offline import rendering, sound_file
    from groove_daemon.offline.demo import playback, script
    from groove_daemon.services.audio.devices import DEFAULT, DeviceError
    from groove_daemon.services.audio.voicing import voicing_of
    from groove_models.audio import files

    if not 1 <= args.bars <= _MOST_BARS:
        raise InputError(f"--bars takes 1 to {_MOST_BARS}, not {args.bars}")
    if output := args.output:
        files.check_output(output)
    log.info("running %d bars at %d bpm through the engine", args.bars, script.BPM)
    profile, captions = script.profile(), script.captions(args.bars)
    song, voicing = rendering.render(script.song(args.bars), profile), voicing_of(profile)

    if not output:
        try:
            device = args.device or DEFAULT
            playback.play(sound_file.timed_messages(song), voicing, device, captions, _say)
        except KeyboardInterrupt:  # the listener has heard enough, and no file was asked for
            return
        except DeviceError as error:
            if args.device:
                raise InputError(f"--device: {error}") from None
            log.warning("cannot play aloud: %s. Writing a file instead.", error)
            output = _unused_path()
    if output:
        sound_file.write_song(output, song, voicing)
        for caption in captions:
            _say(caption)
        print(printable(f"wrote {output.absolute()}"))
    print("To play it yourself, beside a DAW: groove-daemon --profile live.yaml")


def _say(caption: Caption) -> None:
    minutes, seconds = divmod(round(caption.time_s), 60)
    print(f"{minutes}:{seconds:02}  bar {caption.bar:<3} {caption.text}", flush=True)


def _unused_path() -> Path:
    folder = Path() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp())
    return unused(folder / "demo.wav")
