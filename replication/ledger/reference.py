"""A package's public names, with their signatures and docstrings, for the manual."""

import inspect
import re
from html import escape
from types import ModuleType
from typing import Any

from replication.ledger.display import publish


def show_reference(package: ModuleType) -> None:
    entries = [_entry(name, getattr(package, name)) for name in package.__all__]
    text = f"{package.__name__}: {', '.join(package.__all__)}"
    publish(f'<div class="reference-list">{"".join(entries)}</div>', text)


def _entry(name: str, member: Any) -> str:
    if inspect.ismodule(member):
        return ""
    if not member.__doc__:
        raise ValueError(f"{name} is public, and has no docstring.")
    summary, *details = inspect.cleandoc(member.__doc__).split("\n\n")
    body = f"<pre>{escape(name + _parameters(member))}</pre>"
    body += "".join(f"<p>{_prose(paragraph)}</p>" for paragraph in details)
    for method, value in vars(member).items() if inspect.isclass(member) else ():
        if method[0] != "_" and (inspect.isfunction(value) or isinstance(value, property)):
            call = _parameters(value) if inspect.isfunction(value) else ""
            body += f"<p><code>.{escape(method + call)}</code> {_prose(value.__doc__ or '')}</p>"
    return (
        f"<details><summary><b><code>{name}</code></b>: {_prose(summary)}</summary>{body}</details>"
    )


def _parameters(function: Any) -> str:
    if inspect.isclass(function) and issubclass(function, Exception):
        return ""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
