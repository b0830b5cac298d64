"""Public names that load on first use, so that the command line starts at once."""

import pkgutil
from collections.abc import Callable
from typing import Any


def on_first_use(package: str, **modules: str) -> Callable[[str], Any]:
    """A package's `__getattr__`. Each keyword is a name, and its value the module that defines it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"{modules[name]}:{name}")

    return find
