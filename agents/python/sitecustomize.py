"""Starts the agent in a Python that has this directory on PYTHONPATH. Even Python 2 must get through this file."""

import os
import sys


def _run_hidden_sitecustomize():
    # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    places = [(index, entry) for index, entry in enumerate(sys.path) if os.path.abspath(entry) == here]
    for index, _ in reversed(places):
        del sys.path[index]
    this = sys.modules.pop("sitecustomize", None)
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        for index, entry in places:
            sys.path.insert(index, entry)
        if this is not None:
            sys.modules.setdefault("sitecustomize", this)


try:
    if sys.version_info >= (3, 8):
        import nilwatch_agent

        nilwatch_agent.install()
finally:
    _run_hidden_sitecustomize()
