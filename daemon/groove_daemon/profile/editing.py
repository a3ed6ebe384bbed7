"""Changes to a profile's text that keep its comments, its order and its spacing."""

import io
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from groove_models.errors import InputError

# `[place, value]` writes a value, `[place]` takes one out, and `[place, "move", index]` moves a
# list's item. A place is a list of keys and indexes. The index after a list's last one appends.
type Change = Sequence[Any]

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,3}[1-9])?", re.ASCII)
_NEEDS_NO_QUOTES = re.compile(r"[\w/]( ?[\w./+-])*(?<=\w)")
_LINING_UP = re.compile(r"""("[^"]*"|'[^']*')|(?<=[ {\[]) +| +(?=[}\]])""")  # outside quotes


def edited(text: str, changes: Sequence[Change]) -> str:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    # ruamel.yaml would tie these lines to the value above them, and delete them with it.
    content = "\n".join(line for line in text.split("\n") if not _is_remark(line))
    written = io.StringIO()
    try:
        root = yaml.load(content) or CommentedMap()
        for place, *value in changes:
            root = _changed(root, list(place), value, 0)
        yaml.dump(root, written)
    except YAMLError as error:
        raise InputError(f"this profile can only be changed in an editor: {error}") from None
    return "\n".join(_restored(text.split("\n"), written.getvalue().split("\n")))


def _is_remark(line: str) -> bool:
    return line.strip()[:1] in ("", "#") or line.rstrip() == "---"


def _changed(node: Any, place: list[Any], value: list[Any], depth: int) -> Any:
    """`node` with the change made. An empty `value` takes the place out."""
    if not place:
        return _styled(value[0], depth)
    key, *rest = place
    if isinstance(key, int) and not isinstance(node, list):  # one item may stand for a list
        if key == 0 and node is not None:
            return _changed(node, rest, value, depth) if rest or value else []
        node = _styled([] if node is None else [node], depth)
    elif isinstance(key, str) and not isinstance(node, dict):
        node = _styled({}, depth)
    elif node.anchor.value:  # its aliases keep what they had
        node = _styled(node, depth, afresh=True)
    if isinstance(node, dict):
        key = next((each for each in node if str(each) == key), _styled(key, depth))
    there = key in node if isinstance(node, dict) else 0 <= key < len(node)
    if len(value) == 2 and not rest:
        node.insert(value[1], node.pop(key))
        return node
    if value or (rest and there):
        child = _changed(node[key] if there else None, rest, value, depth + 1)
        if isinstance(node, list) and not there:
            node.append(child)
        else:
            node[key] = child
        if depth < 3 and isinstance(child, dict) and not there:
            node.fa.set_block_style()
        if value or child != []:
            return node
    if there:
        if getattr(node, "merge", None):  # a key that `<<` brings in cannot be taken out alone
            node = _styled(node, depth, afresh=True)
        del node[key]
    return node


def _styled(value: Any, depth: int, afresh: bool = False) -> Any:
    """A new value as a person would write it, with the innermost tables and lists on one line."""
    if isinstance(value, CommentedMap | CommentedSeq) and not afresh:
        return value
    if isinstance(value, str):
        if number := _NUMBER.fullmatch(value):
            return float(value) if number[2] else int(value) if value != "-0" else 0
        return value if _NEEDS_NO_QUOTES.fullmatch(value) else DoubleQuotedScalarString(value)
    node: Any
    if isinstance(value, dict):
        node = CommentedMap((_styled(k, 0), _styled(v, depth + 1)) for k, v in value.items())
        one_line = depth > 1 and not any(isinstance(each, dict | list) for each in node.values())
    elif isinstance(value, list):
        node = CommentedSeq(_styled(each, depth + 1) for each in value)
        one_line = not any(isinstance(each, dict | list) for each in node)
    else:
        return value
    if one_line:
        node.fa.set_flow_style()
    return node


def _restored(before: list[str], after: list[str]) -> Iterator[str]:
    """`after`, with each remark of `before` above the line that it was above, and old spacing."""
    lines: list[str] = []
    remarks: list[list[str]] = [[]]
    for line in before:
        if _is_remark(line):
            remarks[-1].append(line)
        else:
            lines.append(line)
            remarks.append([])
    after = [line for line in after if line.strip()]
    matcher = SequenceMatcher(None, [*map(_gist, lines)], [*map(_gist, after)], autojunk=False)
    steps = matcher.get_opcodes()
    left = {
        _gist(lines[at]): at for verb, a, b, _, _ in steps if verb != "equal" for at in range(a, b)
    }
    for at in (at for verb, _, _, a, b in steps if verb != "equal" for at in range(a, b)):
        if (was := left.get(_gist(after[at]))) is not None:  # a line that moves takes its remarks
            after[at], remarks[was] = "\n".join([*remarks[was], after[at]]), []
    for verb, start, end, new_start, new_end in steps:
        new = after[new_start:new_end]
        if start == end == 0:  # the file's opening remarks stay at its top
            yield from remarks[0]
            remarks[0] = []
        for at in range(start, end):
            yield from remarks[at]
            if new:
                line = new.pop(0)
                indent = line[: len(line) - len(line.lstrip())]
                yield indent + lines[at].lstrip() if verb == "equal" else line
        yield from new
    yield from remarks[-1] or [""]


def _gist(line: str) -> str:
    """A line without the spaces that only line things up."""
    return _LINING_UP.sub(r"\1", line.strip())
