"""Reads the request's span from OpenTelemetry, if the application has imported it.

Its instrumentation makes a span for the Redis command itself current. Outside a request, that span has a new trace for
each command, and the proxy would take one caller for several. So a client span never counts: its parent does.
"""

from __future__ import annotations

import sys
from typing import Any


def current() -> bytes:
    """A W3C traceparent, or nothing."""
    api: Any = sys.modules.get("opentelemetry.trace")
    if api is None or not hasattr(api, "get_current_span"):
        return b""
    span = api.get_current_span()
    kind = getattr(span, "kind", None)
    if kind is None and "opentelemetry.instrumentation.redis" in sys.modules:
        # A span that is not sampled has no kind or parent, so it may be the command's own.
        return b""
    ids = getattr(span, "parent", None) if getattr(kind, "name", None) == "CLIENT" else span.get_span_context()
    if ids is None or not ids.is_valid:
        return b""
    return b"00-%032x-%016x-%02x" % (ids.trace_id, ids.span_id, ids.trace_flags & 1)
