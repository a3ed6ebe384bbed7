"""The shell's view as rows of styled text."""

import math
from collections.abc import Iterable
from itertools import chain, groupby
from typing import Any

from rich.cells import cell_len

from groove_daemon.core.controls import CONTROLS, Control
from groove_daemon.core.text import printable
from groove_daemon.services.lanes import Lane, lanes_of, position_of

type View = dict[str, Any]
type Row = tuple[tuple[str, str], ...]  # pieces of text, each with its style

_LABEL_WIDTH = 11
_LEVELS = "▁▂▃▄▅▆▇█"
_STREAM_STYLES = ("bright_cyan", "bright_green", "bright_magenta")
_LOG_STYLES = {"info": "dim", "warning": "yellow"}
_LEAST_LOG_ROWS = 3
_IN_HEADING = ("clock.bpm", "clock.run", "bypass")


def rows_of(view: View, width: int, height: int) -> list[Row]:
    """At most `height` rows. On a small screen the gaps go first, and then the controls."""
    top = [
        [_heading(view), *_song(view, width), *_latency(view, width), *_links(view)],
        _ports(view, width),
        _steps(view, width),
    ]
    controls = _controls(view, width)
    spare = height - _LEAST_LOG_ROWS - sum(map(len, top))
    blocks = [block for block in (*top, controls[: max(spare, 0)]) if block]
    gap: list[Row] = [()] if spare - len(controls) >= len(blocks) else []
    rows = [row for block in blocks for row in (*block, *gap)]
    return (rows + _log(view, width, max(height - len(rows), 0)))[:height]


def _heading(view: View) -> Row:
    clock, at = view["clock"], position_of(view)
    flags = {
        "BYPASS": view["controls"]["bypass"],
        "RECORDING": view["controls"]["middleman.record"],
    }
    return (
        (
            "▶ running " if clock["running"] else "■ stopped ",
            "green" if clock["running"] else "dim",
        ),
        (f" {view['controls']['clock.bpm']:.1f} bpm", "bold"),
        _confidence(view["parts"]["clock"][0]),
        (f"   bar {at['bar']}.{math.floor(at['beat']) + 1}   ", "bold"),
        *((f" {flag} ", "bold reverse red") for flag, on in flags.items() if on),
        (f" {printable(view['profile'])}; Ctrl-C stops", "dim"),
    )


def _confidence(source: View) -> tuple[str, str]:
    if (confidence := source.get("confidence")) is None:
        return "", ""
    return f" ({confidence:.0%} sure)", "green" if source["sure"] else "yellow"


def _song(view: View, width: int) -> list[Row]:
    if not (songs := view["parts"].get("songs", [{}])[0]).get("names"):
        return []
    names = [f"{number} {printable(name)}" for number, name in enumerate(songs["names"], 1)]
    items: list[Row] = [((names[songs["current"]], "bold"),)]
    if songs["pending"] is not None:
        items.append(((f"on the bar line: {names[songs['pending']]}", "yellow"),))
    elif following := names[songs["current"] + 1 :]:
        items.append(((f"next: {following[0]}", ""),))
    return _flow("song", [*items, (("← → or 1-9 changes it", "dim"),)], width)


def _latency(view: View, width: int) -> list[Row]:
    late = view["latency_ms"]
    style = "bold red" if late["p99"] > late["budget"] else "green"
    items: list[Row] = [
        ((f"p50 {late['p50']:.2f}", ""),),
        ((f"p99 {late['p99']:.2f}", style),),
        ((f"max {late['max']:.2f} ms", ""),),
        ((f"{late['over_budget']} of {late['notes']} notes over {late['budget']:g} ms", "dim"),),
    ]
    if view["lookahead_ms"]:
        items.append(((f"look-ahead {view['lookahead_ms']:g} ms", "dim"),))
    return _flow("latency", items, width)


def _links(view: View) -> list[Row]:
    return [(_label("panel"), (link, "underline")) for link in view.get("links", ())[:1]]


def _ports(view: View, width: int) -> list[Row]:
    rows = []
    for direction in ("in", "out"):
        ports = [port for port in view["ports"] if port["direction"] == direction]
        items = []
        for name in dict.fromkeys(port["name"] for port in ports):
            states = (
                (f" ●{port['kind']}", "green") if port["working"] else (f" ✗{port['kind']}", "red")
                for port in ports
                if port["name"] == name
            )
            items.append(((printable(name), ""), *states))
        rows += _flow(direction, items, width)
    return rows


def _steps(view: View, width: int) -> list[Row]:
    lanes, clock = lanes_of(view), view["clock"]
    steps, beat_steps = clock["cycle_steps"], clock["steps_per_beat"]
    cell = min(max((width - _LABEL_WIDTH - 1) // steps, 1), 3)
    marks = ["|" if step % beat_steps == 0 else " " for step in range(steps)]
    if clock["running"]:
        marks[math.floor(position_of(view)["step"]) % steps] = "▼"
    ruler = (_label(""), ("".join(mark.ljust(cell) for mark in marks), "bold"))
    return [ruler, *(_lane(lane, steps, cell) for lane in lanes)] if lanes else []


def _lane(lane: Lane, steps: int, cell: int) -> Row:
    velocities = {step: velocity for step, velocity, _ in sorted(lane["hits"])}  # the loudest
    style = "yellow" if lane["kind"] == "drum" else ""
    if lane["kind"] == "stream":
        style = "dim" if lane["silent"] else _STREAM_STYLES[lane["number"] - 1]
    cells = (
        (_LEVELS[velocities[step] // 16].ljust(cell), style)
        if step in velocities
        else ("·".ljust(cell), "dim")
        for step in range(steps)
    )
    return (_label(lane["name"]), *cells)


def _controls(view: View, width: int) -> list[Row]:
    shown = [
        control
        for control in CONTROLS.values()
        if not control.acts and control.name not in _IN_HEADING
    ]
    rows = []
    for group, controls in groupby(shown, lambda control: control.name.partition(".")[0]):
        if group not in view["unused"]:
            items = [_control(control, view["controls"][control.name]) for control in controls]
            rows += _flow(group, items, width)
    if (progress := view.get("teaching", {}).get("progress")) is not None:
        rows.insert(0, (_label("teaching"), (f"{progress:.0%}", "bold")))
    return rows


def _control(control: Control, value: Any) -> Row:
    name = control.name.split(".", 1)[-1]
    if control.kind == "switch":
        return ((name, "bold reverse" if value else "dim"),)
    return (
        (f"{name} ", "dim"),
        (f"{value:.2f}" if control.kind == "number" else str(value), "bold"),
    )


def _log(view: View, width: int, room: int) -> list[Row]:
    """Where there is no room for every line, warnings come before the rest."""
    entries = [
        _flow(when, _words(text, _LOG_STYLES.get(level, "bold red")), width, gap=" ")
        for when, level, text in view["log"]
    ]
    by_need = sorted(range(len(entries)), key=lambda at: (view["log"][at][1] == "info", -at))
    kept: dict[int, list[Row]] = {}
    for at in by_need:
        kept[at] = entries[at][:room]
        room -= len(kept[at])
    return list(chain.from_iterable(kept[at] for at in sorted(kept)))


def _words(text: str, style: str) -> list[Row]:
    return [((printable(word), style),) for word in text.split()]


def _label(text: str) -> tuple[str, str]:
    return printable(text).ljust(_LABEL_WIDTH), "dim"


def _flow(label: str, items: Iterable[Row], width: int, gap: str = "  ") -> list[Row]:
    """Items side by side after a label, on as many rows as they need."""
    rows: list[Row] = []
    used = width
    for item in items:
        length = sum(cell_len(text) for text, _ in item)
        if used + len(gap) + length < width:
            rows[-1] += ((gap, ""), *item)
            used += len(gap) + length
        else:
            rows.append((_label("" if rows else label), *item))
            used = _LABEL_WIDTH + length
    return rows
