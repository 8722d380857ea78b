"""The sitecustomize of a temporary checkout: it imports that checkout's code in place of the workspace's.

It goes by where a module was found, so it serves for every kind of editable install.
Any command's Python may load it, so it keeps to what Python 3.7 has.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "paths"), "rb") as listed:
    WORKSPACE, TEMPORARY, *added = os.fsdecode(listed.read()).split("\0")
# Tracked in the workspace alone: these are the change's code, and no build product.
ADDED = {os.path.join(WORKSPACE, name) for name in added}

real_folders: dict[str, str] = {}


def real(path: str) -> str:
    """os.path.realpath, at one system call for each module."""
    if not os.path.isabs(path) or os.path.islink(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    if folder not in real_folders:
        real_folders[folder] = os.path.realpath(folder)
    return os.path.normpath(os.path.join(real_folders[folder], name))


def moved(path: str, old: str, new: str) -> str:
    """The same place under another root, or "". A venv's packages stay where they are."""
    rest = path[len(old) :]
    return new + rest if (path + os.sep).startswith(old + os.sep) and "site-packages" not in rest else ""


def in_workspace(path: str) -> str:
    return moved(path, TEMPORARY, WORKSPACE)


def in_temporary(path: str) -> str:
    return "" if in_workspace(path) else moved(path, WORKSPACE, TEMPORARY)


class OwnCodeFinder:
    """Asks the other finders, and corrects their answer."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            own = own_version(spec)
            if own is None:
                raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)
            return own
        # A package that is imported from one checkout may have this part, such as a built extension, in the other.
        folders = [real(folder) for folder in (sys.path if path is None else path) if isinstance(folder, str)]
        twins = [in_workspace(folder) or in_temporary(folder) for folder in folders]
        spec = PathFinder.find_spec(name, [twin for twin in twins if twin])
        return own_version(spec) if spec else None


def own_version(spec: ModuleSpec) -> ModuleSpec | None:
    """The temporary checkout's version of a module, or None if only the change has it."""
    if not spec.has_location or not spec.origin:
        return spec
    origin = real(spec.origin)
    twin = in_temporary(origin)
    if twin and os.path.isfile(twin):
        own = spec_from_file_location(spec.name, twin)
        if own and own.submodule_search_locations:
            # A build back end may keep the package's extensions in a folder of its own.
            others = spec.submodule_search_locations or []
            own.submodule_search_locations += [folder for folder in others if real(folder) != os.path.dirname(origin)]
        return own
    return None if origin in ADDED else spec


def prefer_own_folders() -> None:
    """Puts its twin before each folder of the workspace that a .pth file added."""
    folders: list[str] = []
    for folder in sys.path:
        twin = in_temporary(real(folder))
        if twin and twin not in folders and os.path.isdir(twin):
            folders.append(twin)
        if folder != HERE:
            folders.append(folder)
    sys.path[:] = folders


def run_hidden_sitecustomize(finder: OwnCodeFinder) -> None:
    try:
        spec = finder.find_spec(__name__)
    except ModuleNotFoundError:
        return
    if spec and spec.loader:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


prefer_own_folders()
own_code_finder = OwnCodeFinder()
sys.meta_path.insert(0, own_code_finder)
run_hidden_sitecustomize(own_code_finder)
