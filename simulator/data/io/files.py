"""Opening text files, folders and zip archives."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO
from zipfile import BadZipFile, ZipFile
from zlib import error as damaged_archive

import charset_normalizer
import pyarrow as pa

from recloop.errors import InputError

_OPENING_BYTES = 2**24
_OPENING_LINES = 60
_NOT_DATA = (".", "_", "readme", "license", "licence", "terms")


@contextmanager
def reading(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Turns a failure to read the file into a message that names it."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException, *errors) as error:
        raise InputError(f"{path} cannot be read: {error!s:.300}") from error


def opening_bytes(path: Path, count: int) -> bytes:
    with reading(path), pa.input_stream(str(path)) as stream:
        return bytes(stream.read(count))


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """In any encoding that editors and spreadsheets save, with plain newlines."""
    opening = opening_bytes(path, _OPENING_BYTES)
    if len(opening) == _OPENING_BYTES:
        opening = opening.rstrip(bytes(range(128, 256)))  # the cut may have split a character
    decoded = charset_normalizer.from_bytes(
        opening, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    encoding = "utf_8_sig" if decoded.encoding == "utf_8" else decoded.encoding
    del opening, decoded
    with reading(path), io.TextIOWrapper(pa.input_stream(str(path)), encoding) as stream:
        yield stream


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        return stream.read()


def opening_lines(path: Path) -> list[str]:
    """Enough of a table in text to show its layout. Not all of them are blank."""
    with open_text(path) as stream:
        lines = stream.read(2**20).split("\n")
    first = next((place for place, line in enumerate(lines) if line.strip()), None)
    if first is None:
        raise InputError(f"{path.name} is empty")
    return lines[: first + _OPENING_LINES]


def data_files(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files and notes."""
    return sorted(path for path in folder.iterdir() if not path.name.lower().startswith(_NOT_DATA))


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The one file or the folder that a zip archive holds; any other path as it is."""
    if path.suffix.lower() != ".zip" or path.is_dir():
        yield path
        return
    with TemporaryDirectory(prefix="recloop-") as scratch:
        with reading(path, BadZipFile, RuntimeError, damaged_archive), ZipFile(path) as archive:
            archive.extractall(folder := Path(scratch, path.name))
        inside = data_files(folder) if folder.exists() else []
        yield inside[0] if len(inside) == 1 else folder
