"""The audio jobs that a profile asks for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from groove_daemon.core.midi import DRUM_CHANNEL
from groove_daemon.profile.ports import Port
from groove_daemon.profile.schema import Profile
from groove_daemon.services.audio.example_files import examples_file
from groove_daemon.services.audio.job import Endpoint, Job
from groove_daemon.services.audio.microphone import Microphone
from groove_daemon.services.audio.speakers import Speakers
from groove_daemon.services.audio.voice_route import VoiceRoute
from groove_daemon.services.audio.voicing import voicing_of
from groove_models.audio import files


class Ends(NamedTuple):
    """The profile's ports that a job serves."""

    input: str | None = None
    output: str | None = None

    def __str__(self) -> str:
        if self.input and self.output:
            return f"voice route from {self.input!r} to {self.output!r}"
        return f"audio input {self.input!r}" if self.input else f"audio output {self.output!r}"


def jobs_of(profile: Profile, state_folder: Path) -> dict[Ends, Job]:
    """Looks at files. A port that only the voice route uses gets no job of its own."""
    songs = profile.in_each_song()
    routes = [each for s in songs for each in (s.groove, *s.middleman, *s.thru) if each]
    streams = [song.streams for song in songs if song.streams]
    sources = [each.source for each in routes] + [each.source for each in streams]
    heard = {source.input for source in sources} | {each.input for each in profile.mappings}
    played = {route.to.output for route in routes} | {to.output for s in streams for to in s.to}
    played |= {song.clock.click.output for song in songs if song.clock.click}
    voice = profile.voice

    jobs: dict[Ends, Job] = {}
    for name, input in profile.inputs.items():
        if input.audio and (name in heard or not voice or name != voice.source.input):
            channels = {each.channel or DRUM_CHANNEL for each in sources if each.input == name}
            jobs[Ends(input=name)] = Microphone(
                source=_endpoint(input),
                block=input.audio_block,
                examples_file=examples_file(state_folder, name),
                channel=channels.pop() if len(channels) == 1 else DRUM_CHANNEL,
            )
    for name, output in profile.outputs.items():
        if output.audio and (name in played or not voice or name != voice.to.output):
            jobs[Ends(output=name)] = Speakers(
                sink=_endpoint(output),
                block=output.audio_block,
                file_versions=_versions(files.find(output.samples) if output.samples else []),
                voicing=voicing_of(songs[0], name),
                output=name,
            )
    if voice:
        input, output = profile.inputs[voice.source.input], profile.outputs[voice.to.output]
        jobs[Ends(voice.source.input, voice.to.output)] = VoiceRoute(
            source=_endpoint(input),
            sink=_endpoint(output),
            block=output.audio_block or input.audio_block,
            file_versions=_versions(filter(None, [voice.model, *voice.examples])),
            model=voice.model,
            adapt=voice.adapt,
            examples=voice.examples,
        )
    return jobs


def _endpoint(port: Port) -> Endpoint:
    assert port.audio
    return Endpoint(port.audio, port.audio_channels)


def _versions(paths: Iterable[Path]) -> tuple[tuple[Path, int], ...]:
    return tuple((path, path.stat().st_mtime_ns) for path in paths)
