"""The one exception for mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class BgbenchError(ValueError):
    """A mistake that the user can mend. Its message names the file or setting at fault, and the remedy.

    It is a `ValueError`. The command line prints it without a traceback.

    Examples:
        >>> try:
        ...     bgbench.create("vibes")
        ... except bgbench.BgbenchError as error:
        ...     print(error)
        Unknown algorithm 'vibes'. Did you mean vibe? Choose from: ...
    """


def unknown(kind: str, name: object, choices: Iterable[str]) -> BgbenchError:
    """The error for a `name` of some `kind` that is not among the `choices`. It suggests the nearest one."""
    choices = sorted(choices)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return BgbenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(choices) or '(none)'}.")


def install_hint(extra: str) -> str:
    """The end of a sentence that says how to install an extra."""
    return f"run pip install '.[{extra}]' in the bgbench checkout"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a `module` that comes with an `extra`, or say how to install that."""
    try:
        return import_module(module)
    except ImportError as error:
        raise BgbenchError(f"This needs the '{extra}' extra ({error}): {install_hint(extra)}.") from error
