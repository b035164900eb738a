"""Builds the wheel for pip. Unlike setuptools it needs no download, and writes nothing beside the source."""

from __future__ import annotations

import re
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    project = dict(re.findall(r'(?m)^(\S+) = "(.*)"$', Path("pyproject.toml").read_text()))
    name = f"nilwatch_agent-{project['version']}"
    files = {path.as_posix(): path.read_bytes() for path in sorted(Path("nilwatch_agent").iterdir()) if path.is_file()}
    files[f"{name}.dist-info/METADATA"] = (
        "Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: {description}\n"
        "Requires-Python: {requires-python}\n".format_map(project).encode()
    )
    files[f"{name}.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()
    wheel = Path(wheel_directory, f"{name}-py3-none-any.whl")
    with ZipFile(wheel, "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return wheel.name


def _digest(data: bytes) -> str:
    return urlsafe_b64encode(sha256(data).digest()).rstrip(b"=").decode()
