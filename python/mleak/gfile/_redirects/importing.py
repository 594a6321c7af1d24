"""Changes modules as soon as they have been imported, and undoes that."""

from __future__ import annotations

import _thread
import importlib
import sys
import warnings

TYPE_CHECKING = False  # under `mleak run --gfile`, every Python process pays for what this file imports
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Undo = list[Callable[[], object]]


def replace(owner: object, name: str, value: object, undo: Undo) -> None:
    original = getattr(owner, name)
    setattr(owner, name, value)
    undo.append(lambda: setattr(owner, name, original))


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, loader: Any, afterwards: Callable[[str], None]) -> None:
        self._loader, self._afterwards = loader, afterwards

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._afterwards(module.__name__)


class Redirector:
    """`redirects` maps the name of a library's module to that of the module that redirects it."""

    def __init__(self, redirects: dict[str, str]) -> None:
        self._redirects = redirects
        self._undo: Undo = []
        self._redirected: set[ModuleType] = set()
        self._lock = _thread.RLock()

    def start(self) -> bool:
        """Whether it had been stopped."""
        with self._lock:
            if self in sys.meta_path:
                return False
            sys.meta_path.insert(0, self)
        for name in self._redirects:
            self._redirect(name)
        return True

    def stop(self) -> None:
        with self._lock:
            if self in sys.meta_path:
                sys.meta_path.remove(self)
            while self._undo:
                self._undo.pop()()
            self._redirected.clear()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._redirects:
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec and spec.loader:
                    spec.loader = _Loader(spec.loader, self._redirect)  # type: ignore[assignment]
                if spec:
                    return spec
        return None

    def _redirect(self, name: str) -> None:
        module = sys.modules.get(name)
        if not module:
            return
        redirect = importlib.import_module(self._redirects[name]).redirect  # imports have locks of their own
        with self._lock:
            if self not in sys.meta_path or module in self._redirected:
                return
            self._redirected.add(module)
            try:
                redirect(module, self._undo)
            except AttributeError as error:  # a version that is built otherwise must still import
                warnings.warn(f"mleak.gfile cannot redirect {name}: {error}", RuntimeWarning, stacklevel=2)
