"""Writes files whole, to a disk or to gs://."""

import contextlib
from collections.abc import Mapping

from etils import epath

from jaxslu.data.files import replacing


def write_whole(path: epath.Path, content: bytes) -> None:
    """Leaves the old file or the new one, whenever the process is killed or the disk fills."""
    write_together(path.parent, {path.name: content})


def write_together(folder: epath.Path, files: Mapping[str, bytes]) -> None:
    """Replaces the files in order and, on a disk, only once there has been room for all."""
    if is_remote(folder):
        for name, content in files.items():
            (folder / name).write_bytes(content)  # An object appears only once it is whole.
        return
    with contextlib.ExitStack() as drafts:
        for name in reversed(list(files)):  # The stack closes the last one first.
            draft = drafts.enter_context(replacing(folder / name))
            draft.write(files[name])
            draft.flush()


def is_remote(path: epath.Path) -> bool:
    return "://" in str(path)
