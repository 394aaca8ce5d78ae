"""Text files in the encodings that editors and spreadsheets save."""

import re
import stat
from pathlib import Path

from ..errors import InputError
from ..terminal import warn

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 256 * MEGABYTE

_ENCODINGS = ["utf-8", "utf-16", "utf-32", "gb18030", "big5", "windows-1252"]
_LONG_ASCII = re.compile(rb"[\x01-\x7f]{22,}")
_FIRST_FOREIGN_LINE = re.compile(r"^.*[^\x00-\x7f].*", re.MULTILINE)
_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, as "CSV UTF-8").'


def read_text(path: Path, *, secret: bool = False) -> str:
    return decode(read_bytes(path), path, secret=secret)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    check_file(path, limit)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def check_file(path: Path, limit: int | None = MAX_FILE_BYTES) -> None:
    """Refuse what is missing, too large, or a device or pipe, whose reading might never end."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise InputError(f"{path} is {kind}. Name a file.")
    if limit is not None and status.st_size > limit:
        raise InputError(
            f"{path} has {status.st_size / MEGABYTE:,.0f} MB, over the limit of {limit // MEGABYTE:,} MB. "
            "Split it, or make it smaller."
        )


def decode(content: bytes, path: Path, *, secret: bool = False) -> str:
    """The text, with no byte-order mark and with `\\n` for every line ending. No `secret` line is ever shown."""
    import chardet  # late, for the worker processes that never read a file

    # Long formulas and markup would outweigh a few Chinese words. An even cut keeps UTF-16 whole.
    sample = _LONG_ASCII.sub(lambda run: run[0][: 10 + len(run[0]) % 2] + run[0][-10:], content, count=10_000)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"] or "utf-8"
    try:
        text = unix_lines(content.decode(encoding)).lstrip("\ufeff").removesuffix("\x1a")  # DOS's `copy` adds ^Z
    except UnicodeDecodeError:
        text = "\0"
        if b"\0" not in content:
            raise InputError(
                f"{path} is damaged, or mixes encodings: line {_first_bad_line(content)} is not UTF-8, and the file is "
                f"not GBK, Big5 or Windows-1252 either. Retype that line. {_SAVE_AS_UTF8}"
            ) from None
    if b"\0" in content and "\0" in text:  # bytes are searched many times faster
        raise InputError(
            f"{path} is not a text file, or is UTF-16 that is cut short or has no byte-order mark: it holds zero "
            f"bytes. {_SAVE_AS_UTF8}"
        )
    if not encoding.startswith("utf") and not text.isascii() and (line := _FIRST_FOREIGN_LINE.search(text)):
        number, shown = text.count("\n", 0, line.start()) + 1, "" if secret else f": {line[0].strip():.200}"
        name = {"cp1252": "Windows-1252", "big5hkscs": "Big5"}.get(encoding, encoding).upper()
        warn(f"{path} is not Unicode, and was read as {name}. {_SAVE_AS_UTF8} Check line {number}{shown}")
    return text


def _first_bad_line(content: bytes) -> int:
    return content.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1


def unix_lines(text: str) -> str:
    return re.sub(r"\r\r\n|\r\n?", "\n", text) if "\r" in text else text


def unfenced(text: str) -> str:
    """Data copied from a chat, without the code fence around it. The lines keep their numbers."""
    opening = re.match(r"\s*```\w*(?=\n)", text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text
