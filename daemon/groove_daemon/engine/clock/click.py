"""The click: a note on each beat, and another on beat one."""

from typing import TYPE_CHECKING

from groove_daemon.profile.clock import ClickSection

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_LENGTH_S = 0.03
_ACCENT_VELOCITY, _VELOCITY = 127, 100


class Click:
    def __init__(self, rig: Rig, section: ClickSection) -> None:
        self._rig, self._section = rig, section

    @property
    def sounds(self) -> bool:
        return bool(self._rig.controls["clock.click"] and not self._rig.controls["bypass"])

    def on_step(self, step_in_bar: int) -> None:
        rig, click = self._rig, self._section
        if self.sounds and step_in_bar % rig.band.grid.pulse_steps == 0:
            pitch, velocity = (
                (click.note, _VELOCITY) if step_in_bar else (click.accent, _ACCENT_VELOCITY)
            )
            at_s = rig.now_s + rig.band.delay_s
            rig.ledger.play(click.output, click.channel, pitch, velocity, self, at_s, _LENGTH_S)
