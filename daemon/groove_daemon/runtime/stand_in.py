"""What plays while the models load: the profile's routes, passing notes through unchanged."""

from groove_daemon.profile.clock import ClockSection
from groove_daemon.profile.schema import Profile
from groove_daemon.profile.songs import Sound


def without_engines(profile: Profile) -> Profile:
    """It has no clock output and no delays, so nothing is left waiting when it is put away."""
    outputs = {
        name: output.model_copy(update={"delay_ms": 0.0, "feedback": False})
        for name, output in profile.outputs.items()
    }
    songs = tuple(_as_thru(song) for song in profile.songs)
    return _as_thru(profile).model_copy(update={"outputs": outputs, "songs": songs})


def _as_thru[AnySound: Sound](sound: AnySound) -> AnySound:
    keys = [route for route in sound.middleman if route.notes]
    thru = (*filter(None, [sound.groove]), *keys, *sound.thru)
    engines = {"groove": None, "streams": None, "middleman": (), "thru": thru}
    return sound.model_copy(update=engines | {"clock": ClockSection.model_validate({})})
