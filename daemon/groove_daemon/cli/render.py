"""`render IN.mid -o OUT.mid`"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from groove_daemon.cli.options import add_engine_options
from groove_daemon.core.controls import Value
from groove_models.errors import InputError
from groove_models.files import check_outputs
from groove_models.pictures import picture_path

if TYPE_CHECKING:
    from groove_daemon.profile.schema import Profile

_MIDI = (".mid", ".midi", ".smf", ".kar", "")
_AUDIO = (".wav", ".flac", ".aif", ".aiff")

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN.mid")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="a MIDI file, or a .wav, .flac or .aiff file of the monitor sounds",
    )
    parser.add_argument("--profile", help="left out: the candombe groove on the drums, no more")
    parser.add_argument(
        "--song", metavar="NAME", help="one song of the profile (default: its first)"
    )
    parser.add_argument(
        "--feel", help="a shipped feel such as funk, a taught one, or a MIDI file to take it from"
    )
    parser.add_argument(
        "--free",
        action="store_true",
        help="it was played with no click: follow the playing, and write the tempo map found",
    )
    parser.add_argument(
        "--plot",
        nargs="?",
        type=Path,
        const=True,
        metavar="PICTURE",
        help="draw the piano roll before and after (default: a new file, named as OUT with .png)",
    )
    add_engine_options(parser)


def _paths_in(value: object) -> Iterator[Path]:
    """The models, patterns and samples that a profile names."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(item)


def _in_one_song(profile: Profile, name: str | None, settings: dict[str, Value]) -> Profile:
    """Without a name, the song in which the daemon would start."""
    place = settings.pop("song.select", None) or profile.controls.get("song.select", 1)
    if name is None and not profile.songs:
        return profile
    return profile.in_song(profile.song_named(str(place) if name is None else name))


def _with_feel(profile: Profile, feel: str, settings: dict[str, Value]) -> Profile:
    from pydantic import ValidationError

    if not profile.groove:
        raise InputError("--feel: the profile has no groove to give a feel to")
    written = profile.groove.model_dump(by_alias=True, exclude_unset=True) | {"model": feel}
    try:
        groove = profile.groove.model_validate(written)
    except ValidationError as invalid:
        cause = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--feel: {cause}") from None
    settings.setdefault(
        "groove.feel", groove.feel
    )  # or the profile's controls could choose another
    return profile.model_copy(update={"groove": groove})


def run(args: argparse.Namespace) -> None:
    from groove_daemon.offline import rendering
    from groove_daemon.profile import loader
    from groove_models.recordings import midi

    before = midi.read(args.input)
    profile_path = loader.locate(args.profile) if args.profile else None
    profile = loader.load(profile_path) if profile_path else rendering.groove_only(before)
    settings = dict(args.settings)
    profile = _in_one_song(profile, args.song, settings)
    if args.feel is not None:
        profile = _with_feel(profile, args.feel, settings)
    inputs = [args.input, profile_path, *_paths_in(profile.model_dump())]
    check_outputs([args.output], inputs)
    if args.output.suffix.lower() not in (suffixes := _MIDI + _AUDIO):
        raise InputError(f"{args.output}: its name must end in one of {' '.join(suffixes).strip()}")
    if picture := args.plot:
        named = None if picture is True else picture
        picture = picture_path(named, args.output.with_suffix(".png"))
        check_outputs([args.output, picture], inputs)
    if is_audio := args.output.suffix.lower() in _AUDIO:
        from groove_daemon.offline import sound_file
        from groove_daemon.services.audio.voicing import voicing_of

        profile = sound_file.with_streams_apart(profile, before)
    after = rendering.render(before, profile, settings, args.seed, free=args.free)

    if is_audio:
        sound_file.write_song(args.output, after, voicing_of(profile))
    else:
        midi.write(after, args.output)
    if picture:
        from groove_daemon.offline import piano_roll

        if args.free:  # so that both rolls have the bar lines that were found
            before = rendering.free_time.on_tempo_map_of(after, before)
        piano_roll.draw(before, after, picture)
        log.info("the piano roll is in %s", picture)
