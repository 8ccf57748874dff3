"""A Sphinx extension that links each page's first use of a glossary term to its definition."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes

_LEFT_ALONE = (nodes.reference, nodes.literal, nodes.math, nodes.raw, nodes.strong)


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-resolved", _link_terms)
    return {"parallel_read_safe": True}


def _link_terms(app: Any, tree: Any, page: str) -> None:
    entries = app.env.get_domain("std").objects.items()
    terms = {name: place for (kind, name), place in entries if kind == "term" and place[0] != page}
    if not terms or page.startswith("manual/"):
        return
    by_spelling = {name.lower(): place for name, place in terms.items()}
    # Abbreviations keep their case, so that "MB" is not taken for "Mb".
    spellings = [
        re.escape(name)
        if name.isupper() or len(name) < 4
        else f"(?i:{re.escape(name)})".replace(r"\ ", r"\s")
        for name in sorted(terms, key=len, reverse=True)
    ]
    pattern = re.compile(rf"(?<![\w-])({'|'.join(spellings)})s?(?![\w-])")
    linked = set()
    for text in list(_prose(tree)):
        words, start, pieces = str(text), 0, list[Any]()
        for use in pattern.finditer(words):
            glossary, anchor = place = by_spelling[" ".join(use[1].lower().split())]
            if place not in linked:
                linked.add(place)
                address = f"{app.builder.get_relative_uri(page, glossary)}#{anchor}"
                link = nodes.reference("", use[0], internal=True, refuri=address, classes=["gloss"])
                pieces += [nodes.Text(words[start : use.start()]), link]
                start = use.end()
        if pieces:
            text.parent.replace(text, [*pieces, nodes.Text(words[start:])])


def _prose(node: Any, in_paragraph: bool = False) -> Iterator[Any]:
    for child in node.children:
        if isinstance(child, nodes.Text):
            if in_paragraph:
                yield child
        elif not isinstance(child, _LEFT_ALONE):
            yield from _prose(child, in_paragraph or isinstance(child, nodes.paragraph))
