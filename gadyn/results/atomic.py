"""Writing a file so that it is either whole or as it was."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gacore.errors import InputError

type FilePath = str | os.PathLike[str]


def require_writable(path: FilePath) -> Path:
    """The file that `path` leads to, or an error that says why it cannot be written."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        if target.exists() and not target.is_file():
            cause = "it is a folder or a device; name a file"
        elif not target.parent.is_dir():
            cause = f"there is no folder {target.parent}; make it first"
        elif target.exists() and not os.access(target, os.W_OK):
            cause = "it is read-only; choose another name"
        else:
            tempfile.TemporaryFile(dir=target.parent).close()
            return target
    except OSError as error:
        cause = f"{error.strerror}; choose another place"
    raise InputError(f"cannot write {path}: {cause}")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch file with the same suffix, which takes the place of `path` if the block ends without error."""
    target = require_writable(path)
    scratch = target.with_name(f".gadyn-{os.urandom(8).hex()}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
