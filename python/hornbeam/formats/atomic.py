"""Writing a file so that it is either whole or untouched."""

import contextlib
import os
import stat


def write_atomically(path: str, data: bytes) -> None:
    """Writes beside `path`, then renames. A symbolic link and the old permissions are kept."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A rename would replace the pipe or device itself.
        with open(path, "wb") as stream:
            stream.write(data)
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".hornbeam-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(target):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.write(data)
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno is not None:
            raise OSError(error.errno, error.strerror, path) from None
        raise
