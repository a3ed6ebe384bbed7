"""Parsing a project's XML, and taking numbers from it with errors that say where."""

from lxml import etree

from groove_models.recordings.limits import Refused

type Element = etree._Element

# A plug-in's saved state can be one text node above libxml2's ordinary limit of 10 MB.
PARSING = {
    "huge_tree": True,
    "resolve_entities": False,
    "remove_blank_text": True,
    "remove_comments": True,
    "remove_pis": True,
}


def number(element: Element, attribute: str, default: float | None = None) -> float:
    """An attribute as a number, with true as 1 and false as 0."""
    text = element.get(attribute)
    try:
        return float(text)
    except TypeError, ValueError:
        if text in ("true", "false"):
            return float(text == "true")
        if text is None and default is not None:
            return default
    fault = "is missing" if text is None else f"is {text[:40]!r}, not a number"
    raise Refused(f"damaged: {attribute} of the {element.tag} on line {element.sourceline} {fault}")
