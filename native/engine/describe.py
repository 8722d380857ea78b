"""Prints where this interpreter keeps PyTorch, without the seconds that importing it takes."""

import sys

# A checkout's own modules must not be taken for the installed ones.
sys.path = [path for path in sys.path if path]

import importlib.util
import json
import os
import runpy


def torch() -> "dict[str, object]":
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return {}
    folder = os.path.dirname(spec.origin)
    build = runpy.run_path(os.path.join(folder, "version.py"))
    return {
        "Dir": folder,
        "Version": build["__version__"],
        "Commit": build.get("git_version"),
        "CUDA": build.get("cuda"),
        "HIP": build.get("hip"),
    }


environment = {
    "Executable": sys.executable,
    "Prefixes": [sys.prefix, sys.base_prefix],
    "Paths": sys.path,
    "Torch": torch(),
}
print(json.dumps(environment))
