"""A lock between processes."""

import errno
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def can_lock(folder: Path) -> bool:
    """False on the network disks that have no `flock`."""
    if sys.platform == "win32":
        return True
    import fcntl
    from tempfile import TemporaryFile

    with TemporaryFile(dir=folder, prefix=".recloop-") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in _UNSUPPORTED
    return True


def file_lock(path: Path) -> AbstractContextManager[Any]:
    """It may be nested. Where the disk has no locks it does nothing, since a lock that is a mere
    file would outlive a killed command and block the next."""
    return FileLock(path, is_singleton=True) if can_lock(path.parent) else nullcontext()
