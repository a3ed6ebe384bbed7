"""Controls that change, sent to the OSC outputs that ask, so that a tablet stays in step."""

from typing import TYPE_CHECKING, Any

from groove_daemon.core.controls import CONTROLS
from groove_daemon.engine.mappings.binding import Binding
from groove_daemon.engine.mappings.mapper import Mapper
from groove_daemon.engine.part import Part
from groove_daemon.engine.scheduler import Timer
from groove_daemon.profile.ports import Output

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

# A patch that sends back what it hears must not overwrite a scene.
_SHOWN = frozenset(n for n, c in CONTROLS.items() if c.kind != "button") - {"scene.store"}
_GAP_S = 0.03  # only the newest value goes, which also lets an echo die away


class Feedback(Part):
    name = "feedback"

    def __init__(self, rig: Rig, section: dict[str, Output]) -> None:
        super().__init__(rig, section)
        self._changed: set[str] = set()
        self._timer: Timer | None = None
        self._quiet_until_s = float("-inf")

    def start(self, previous: Any) -> None:
        self._queue(_SHOWN)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def on_control(self, name: str, value: Any) -> None:
        if name == "feedback.send":
            self._queue(_SHOWN)

    def on_value(self, name: str, value: Any) -> None:
        if name in _SHOWN:
            self._queue({name})

    def _queue(self, names: set[str] | frozenset[str]) -> None:
        self._changed |= names
        if not self._timer:
            self._timer = self.rig.scheduler.at(
                max(self.rig.now_s, self._quiet_until_s), self._flush
            )

    def _flush(self) -> None:
        rig, changed = self.rig, self._changed
        self._changed, self._timer, self._quiet_until_s = set(), None, rig.now_s + _GAP_S
        for name in sorted(changed):
            self._send(f"/control/{name.replace('.', '/')}", rig.controls[name])
        mapper = rig.part(Mapper)
        widgets: dict[str, dict[int, Binding]] = {}
        for binding in mapper.osc_bindings():
            mapping = binding.mapping
            if mapping.osc and not (mapping.toggle or mapping.step):  # those hold no value
                widgets.setdefault(mapping.osc, {}).setdefault(mapping.argument, binding)
        for address, by_argument in widgets.items():
            bindings = [by_argument[argument] for argument in sorted(by_argument)]
            is_whole = len(bindings) == max(by_argument)
            if is_whole and any(each.control.name in changed for each in bindings):
                self._send(address, *map(_as_sent, bindings))

    def _send(self, address: str, *args: Any) -> None:
        for output in self.section:
            self.rig.ledger.send_osc(output, address, args)


def _as_sent(binding: Binding) -> float:
    low, high = binding.mapping.sends
    return low + (high - low) * binding.control_position
