"""`check --profile P`"""

import argparse

from groove_daemon.core.text import printable
from groove_daemon.profile import loader

_PLAYERS = ("groove", "streams", "middleman", "thru", "voice")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", required=True, help="a path, else a shipped profile's name")


def run(args: argparse.Namespace) -> None:
    path = loader.locate(args.profile)
    profile = loader.load(path)
    played = profile.in_each_song()
    engines = [name for name in _PLAYERS if any(getattr(each, name) for each in played)]
    print(printable(f"{path}: OK"))
    print(printable(f"inputs: {', '.join(profile.inputs) or 'none'}"))
    print(printable(f"outputs: {', '.join(profile.outputs) or 'none'}"))
    print(f"playing: {', '.join(engines) or 'nothing'}")
    for number, song in enumerate(profile.songs, 1):
        print(printable(f"song {number}: {song.name}"))
