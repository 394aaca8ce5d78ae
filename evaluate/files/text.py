"""Text files in the encodings that editors and spreadsheets save."""

import codecs
import re
import stat
from pathlib import Path

from ..errors import InputError
from ..terminal import warn

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 256 * MEGABYTE

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_SAMPLE = 200_000
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, as "CSV UTF-8").'


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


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


def decode(content: bytes, path: Path) -> str:
    """The text, with no byte-order mark and with `\\n` for every line ending."""
    text = _decode(content, path).lstrip("\ufeff").removesuffix("\x1a")  # DOS's `copy` ends a file with ^Z
    if b"\0" in content and "\0" in text:  # bytes are searched many times faster
        raise InputError(f"{path} is not a text file: it holds zero bytes. {_SAVE_AS_UTF8}")
    return unix_lines(text) if b"\r" in content else text


def unix_lines(text: str) -> str:
    return re.sub(r"\r\r\n|\r\n?", "\n", text) if "\r" in text else text


def unfenced(text: str) -> str:
    """Data copied from a chat, without the code fence around it. The lines keep their numbers."""
    opening = re.match(r"\s*```\w*(?=\n)", text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _decode(content: bytes, path: Path) -> str:
    declared = next((name for mark, name in _MARKS if content.startswith(mark)), None) or _unmarked_utf16(content)
    encoding = declared or "utf-8"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
    if b"\0" in content and not declared:
        raise InputError(f"{path} is not a text file: it holds zero bytes. {_SAVE_AS_UTF8}")
    if declared or _is_damaged_utf8(content):
        raise InputError(
            f"{path}, line {line}: this is not valid {encoding.upper()}, so the file is cut short, damaged, or in "
            f"two encodings. Mend that line. {_SAVE_AS_UTF8}"
        )
    if text := _as_gbk(content):
        return text
    if text := _as_western(content):
        warn(f"{path} is not UTF-8, and was read as Windows-1252. Check line {line}. {_SAVE_AS_UTF8}")
        return text
    raise InputError(f"{path}, line {line}: the encoding is not UTF-8, UTF-16, GBK or Windows-1252. {_SAVE_AS_UTF8}")


def _unmarked_utf16(content: bytes) -> str | None:
    """Digits, spaces and line ends leave their zero bytes on one side of each pair."""
    sample = content[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if len(content) % 2 or max(even, odd) < max(2, len(sample) // 100, 2 * min(even, odd)):
        return None
    # Stray zero bytes in UTF-8. UTF-16 passes for UTF-8 only when it is nearly all ASCII, and so nearly half zeros.
    if even + odd < len(sample) / 4 and "\ufffd" not in sample.decode("utf-8", "replace")[:-1]:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_damaged_utf8(content: bytes) -> bool:
    """Other encodings form valid UTF-8 only by chance, and seldom several characters in a row."""
    text = content.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - broken
    return whole > 2 * broken or re.search("[\u4e00-\u9fff]{6}", text) is not None


def _as_gbk(content: bytes) -> str | None:
    """Most byte pairs are valid GBK, so ask for the everyday characters too: those of GB 2312."""
    try:
        text = content.decode("gb18030")
    except UnicodeDecodeError:
        return None
    characters = "".join(match[0] for match, _ in zip(_NON_ASCII.finditer(text), range(_SAMPLE), strict=False))
    everyday = len(characters.encode("gb2312", "ignore")) // 2 + sum(map(characters.count, "·—–"))
    four_bytes = (len(characters.encode("gb18030")) - 2 * len(characters)) // 2  # only GB 18030 has these
    return text if everyday + four_bytes >= 0.8 * len(characters) else None


def _as_western(content: bytes) -> str | None:
    """Western text has its accents and symbols one or two at a time, between ASCII characters."""
    runs = re.findall(rb"[\x80-\xff]+", content[: 10 * _SAMPLE])
    if sum(len(run) for run in runs if len(run) > 2) > 0.25 * sum(map(len, runs)):
        return None
    try:
        return content.decode("cp1252")
    except UnicodeDecodeError:
        return None
