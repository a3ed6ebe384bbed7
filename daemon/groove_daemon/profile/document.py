"""YAML as plain text, lists and tables, remembering the line of every key."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from groove_models.errors import InputError

MAX_BYTES = 1_000_000
_MAX_VALUES = 100_000  # with aliases written out
_MAX_DEPTH = 20
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"

type Place = tuple[str | int, ...]


def _as_meant(text: str) -> str:
    """Undo what editors and web pages do to typed text: curly quotes, odd spaces, tabs."""
    text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{MINUS SIGN}", "-")
    for opening, closing, straight in (("“„", "”“", '"'), ("‘", "’", "'")):
        quoted = rf"(?<=[\s\[{{,])[{opening}]([^{opening}\n]*?)[{closing}](?=[ \t]*[]}},:#\r\n]|$)"
        text = re.sub(quoted, rf"{straight}\1{straight}", text)
    if re.search(r"(?m)^ +[^\s#]", text):  # beside spaces, a tab's depth is anyone's guess
        return re.sub(r"(?m)^([ \t]*[^\s#])?(.*)", lambda m: (m[1] or "") + _untabbed(m[2]), text)
    return _untabbed(text)


def _untabbed(text: str) -> str:
    return text.replace("\t", "  ")


class _ShallowLoader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, token: Any) -> None:
        if self.flow_level > _MAX_DEPTH:  # the scanner slows down with each level
            problem = f"nested more than {_MAX_DEPTH} deep"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        super().fetch_flow_collection_start(token)


class Document:
    def __init__(self, text: bytes, name: str) -> None:
        self.name = name
        self._lines: dict[Place, int] = {(): 1}
        self._values = 0
        if len(text) > MAX_BYTES:
            raise InputError(f"{name}: larger than {MAX_BYTES:,} bytes, so not a profile")
        try:
            decoded = yaml.reader.Reader(text).prefix(len(text)).rstrip("\0")
            self.text = _as_meant(decoded)
            root = yaml.compose(self.text, _ShallowLoader)
        except yaml.reader.ReaderError as error:
            raise InputError(
                f"{name}: not plain UTF-8 text at position {error.position} ({error.reason}); "
                "save it as UTF-8"
            ) from None
        except yaml.MarkedYAMLError as error:
            raise InputError(self._syntax_fault(error)) from None
        except RecursionError:
            raise InputError(f"{name}: nested more than {_MAX_DEPTH} deep") from None
        self.data = root and self._plain(root, ())

    def fault(self, place: Iterable[str | int], cause: str) -> str:
        """`file, line N: key: cause`, at the nearest part of `place` that the file has."""
        found: Place = ()
        for part in place:
            if (*found, part) in self._lines:
                found = (*found, part)
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in found).lstrip(".")
        return f"{self.name}, line {self._lines[found]}: {key + ': ' if key else ''}{cause}"

    def _syntax_fault(self, error: yaml.MarkedYAMLError) -> str:
        problem, began = error.problem or "", error.context_mark
        if "'\\t'" in problem:
            problem = "indented with a tab, where other lines have spaces; use spaces"
        elif "escape" in problem:
            problem += "; put a path with backslashes in single quotes"
        elif began and error.context:
            problem += f" ({error.context}, from line {began.line + 1})"
        mark = error.problem_mark or began
        return f"{self.name}, line {mark.line + 1 if mark else 1}: {problem}"

    def _plain(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self._values += 1
        if self._values > _MAX_VALUES or depth > _MAX_DEPTH:
            limits = f"more than {_MAX_VALUES:,} values, or nested more than {_MAX_DEPTH} deep"
            raise InputError(self.fault(place[:1], limits))
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag == _NULL else node.value
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self._lines[*place, index] = item.start_mark.line + 1
            return [self._plain(item, (*place, i), depth + 1) for i, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        table: dict[str, Any] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(self.fault(place, "has a list or a table where a key should be"))
            if key_node.tag == _MERGE:
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(base, yaml.MappingNode):
                        raise InputError(self.fault(place, "<< takes a table"))
                    merged = self._plain(base, place, depth + 1) | merged
                continue
            key = key_node.value
            first_line = self._lines.get((*place, key))
            self._lines[*place, key] = key_node.start_mark.line + 1
            if key in table:
                twice = f"is written twice; the first is on line {first_line}"
                raise InputError(self.fault((*place, key), twice))
            table[key] = self._plain(value, (*place, key), depth + 1)
        return merged | table
