"""The command that is running, as a report may show it to other people."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path


def shareable(words: Sequence[str], files: Sequence[Path]) -> str:
    """A shell command that runs from the same folder, without the absolute paths of `files`."""
    places = {_place(file) for file in files}
    parts = ["graphcert"]
    for word in words:
        option, _, value = word.partition("=") if word.startswith("--") else ("", "", word)
        if Path(value).parent != Path() and _place(Path(value)) in places:
            # A shell does not expand ~ after "--out=".
            parts += [shlex.quote(option)] if option else []
            parts.append(_short(Path(value).expanduser()))
        else:
            parts.append(shlex.quote(word))
    return " ".join(parts)


def _place(path: Path) -> str:
    # A node may be called ~ann/x, for which `Path.expanduser` would raise.
    return os.path.realpath(path.expanduser() if path.parts[:1] == ("~",) else path)


def _short(path: Path) -> str:
    """The path from the working folder, or from ~ if the way there could spell out the home."""
    path, here, home = path.parent.resolve() / path.name, Path.cwd(), Path.home().resolve()
    below_here = here.is_relative_to(home) and path.is_relative_to(here)
    if path.is_relative_to(home) and not below_here:
        return "~/" + shlex.quote(path.relative_to(home).as_posix())
    relative = os.path.relpath(path) if path.drive == here.drive else str(path)
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)
