"""Finds the application's frames on the current stack."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from types import FrameType

from . import _WORKING_DIRECTORY

_FRAMES = 3
_DEEPEST = 256
_LONGEST = 1024

_SKIPPED = re.compile(r"(redis|nilwatch_agent|opentelemetry|ddtrace|sentry_sdk|newrelic|elasticapm|wrapt)(\.|$)")
# Beyond a test runner or an event loop lies only what started it, which every test or task would have in common.
_OUTERMOST = re.compile(r"(_pytest|pluggy|pytest_asyncio|nose|nose2|unittest\.case|asyncio\.(events|runners))(\.|$)")
_STANDARD_LIBRARY = re.compile(re.escape(os.path.dirname(contextlib.__file__) + os.sep) + "(?!(site|dist)-packages)")
_MOST_FILES = 8192

# How a site shows each file: empty to skip it, and None to end the walk there.
_files: dict[str, str | None] = {}


def current() -> bytes:
    """The site in UTF-8, which is empty if only libraries are on the stack."""
    lines: list[str] = []
    frame: FrameType | None = sys._getframe(1)
    for _ in range(_DEEPEST):
        if frame is None or len(lines) == _FRAMES:
            break
        code = frame.f_code
        try:
            file = _files[code.co_filename]
        except KeyError:
            if len(_files) >= _MOST_FILES:
                _files.clear()
            file = _files[code.co_filename] = _shown(code.co_filename, str(frame.f_globals.get("__name__")))
        if file is None:
            break
        if file and frame.f_lineno:
            function = getattr(code, "co_qualname", code.co_name)
            lines.append(f"{file}:{frame.f_lineno} {frame.f_globals.get('__name__')}.{function}")
        frame = frame.f_back
    site = "\n".join(lines).encode(errors="replace")
    return site if len(site) <= _LONGEST else site[: _LONGEST + 1].rpartition(b"\n")[0]


def _shown(path: str, module: str) -> str | None:
    if _OUTERMOST.match(module):
        return None
    if _SKIPPED.match(module) or _STANDARD_LIBRARY.match(path) or path.startswith("<frozen "):
        return ""
    path = os.path.normpath(path)
    return path[len(_WORKING_DIRECTORY) :] if path.startswith(_WORKING_DIRECTORY) else path
