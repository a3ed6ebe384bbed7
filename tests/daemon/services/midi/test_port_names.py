import pytest
import rtmidi
from hypothesis import given
from hypothesis import strategies as st

from groove_daemon.services.midi import system
from groove_daemon.services.midi.names import find, listed
from groove_models.errors import InputError, SetupError


class Client:
    """Lists ports as rtmidi does: it guesses an encoding, and on Windows adds each one's place."""

    def __init__(self, names, api=rtmidi.API_WINDOWS_MM):
        self.names, self.api = names, api

    def get_current_api(self):
        return self.api

    def get_ports(self, encoding="latin-1"):
        names = self.names
        if self.api == rtmidi.API_WINDOWS_MM:
            names = [f"{name[:31]} {place}" for place, name in enumerate(names)]
        return [name.encode().decode(encoding) for name in names]


@pytest.mark.parametrize(
    ("wanted", "present", "found"),
    [
        ("IAC Driver Bus 1", ["IAC Driver Bus 2"], None),
        ("Bus 1", ["IAC Driver Bus 10"], None),
        ("Bus 1", ["IAC Driver Bus 10", "IAC Driver Bus 1"], 1),
        ("loopMIDI Port 1", ["Keys", "loopMIDI Port"], None),
        ("loopMIDI Port 1", ["Keys", "loopMIDI Port", "loopMIDI Port 1"], 2),
        ("loopMIDI Port", ["loopMIDI Port 1", "loopMIDI Port"], 1),
        ("Launch Control XL", ["MIDIIN2 (Launch Control XL)", "Launch Control XL"], 1),
        ("Launch Control XL", ["MIDIIN2 (2- Launch Control XL)", "2- Launch Control XL"], 1),
        ("TD-17", ["2- TD-17", "TD-17"], 1),
        ("TD-1", ["TD-17"], None),
        ("Pads #2", ["Pads", "Pads"], 1),
        ("ドラム", ["電子ドラム"], 0),
        ("bater\u00eda", ["Bateri\u0301a"], 0),
        ("groove-daemon second drummer's pads in", ["groove-daemon second drummer's pads in"], 0),
    ],
)
@pytest.mark.parametrize("api", [rtmidi.API_WINDOWS_MM, rtmidi.API_MACOSX_CORE])
def test_a_name_opens_the_port_that_was_meant(api, wanted, present, found):
    names = listed(Client(present, api))
    assert find(wanted, names) == (None if found is None else names[found])


def test_a_part_that_fits_two_ports_is_refused():
    with pytest.raises(InputError, match="'Bus 1' and 'Bus 2'"):
        find("bus", listed(Client(["Bus 1", "Bus 2"])))


@given(st.lists(st.text("ab 12\nü", min_size=1, max_size=5), min_size=1, max_size=5, unique=True))
def test_plugging_in_a_device_renames_no_other_and_each_name_finds_its_own_port(devices):
    before, after = listed(Client(devices)), listed(Client(["New", *devices]))
    assert after == ["New", *before]
    assert all(name.isprintable() and find(name, after) == name for name in before)


def test_an_rtmidi_built_without_the_wanted_system_says_how_to_rebuild_it(monkeypatch):
    monkeypatch.setenv("MIDO_BACKEND", "mido.backends.rtmidi/LINUX_ALSA")
    monkeypatch.setattr(rtmidi, "get_compiled_api", lambda: [rtmidi.API_UNIX_JACK])
    with pytest.raises(SetupError, match=r"built without ALSA.*--no-cache-dir"):
        system.client("in")
