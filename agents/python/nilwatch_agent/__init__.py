"""The nilwatch agent for redis-py. Every program runs this file, so the rest is loaded only once redis is."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Sequence

__all__ = ["install"]

# Sites are relative to where the program started, though it may move before it imports redis.
try:
    _WORKING_DIRECTORY = os.path.join(os.getcwd(), "")
except OSError:
    _WORKING_DIRECTORY = ""


def install() -> None:
    """Starts the agent for the connections that are opened from now on. A second call does nothing."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
        if "redis" in sys.modules:
            _hook()


def _hook() -> None:
    from . import faults

    try:
        from . import hooks

        hooks.apply()
    except Exception as fault:
        faults.stop(fault)


class _Finder:
    """Lets the other finders find redis-py, and hooks it once it has been loaded."""

    def __init__(self) -> None:
        # A tracer's finder may ask all the others in the same way.
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ("redis", "redis.asyncio") or name in self._finding:
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            loader: Any = _Loader(spec.loader)
            spec.loader = loader
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ is not None and module.__loader__ is self:
            module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _hook()


_FINDER = _Finder()
