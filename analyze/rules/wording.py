"""Views of OCR text that patterns are matched against. What is written out is always the text itself."""

import functools
import re
import unicodedata

CJK = "\u4e00-\u9fff"
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0xA0: 0x20, 0x200B: 0x20}

IMAGE = re.compile(
    r"!\[[^\]\n]{0,300}\]\(\s*(?:<(?P<angled>[^<>\n]+)>|(?P<link>(?:[^()\n\"]|\([^()\n]{0,40}\))*))(?:\"[^\"\n]*\")?\)"
    r"|<img\b[^<>]*?\bsrc=[\"'](?P<source>[^\"'<>]+)[\"'][^<>]*>"
)
BLANK = re.compile(
    r"(?:\\?_){3,}|\\qquad|\\underline\s*\{(?:\s|\\q?quad|\\hspace\{\w+\}|\\[ ,;])*\}|▲|<u>\s*</u>|\.{8,}"
)
_OPAQUE = re.compile(rf"\$\$[^$]*\$\$|\$[^$]*\$|\\\(.{{0,400}}?\\\)|{IMAGE.pattern}")
_DRESS = re.compile(
    r"\\(?:math(?:rm|bf|it|sf|bb)|text(?:bf|rm|it)?|boldsymbol|operatorname|left|right|q?quad|displaystyle)(?![a-z])"
    r"|\\[,;! ()\[\]]|\\(?=[._*~-])|</?(?:b|u|strong|br|div|span|p|center)\b[^<>]{0,80}>|[${}*#]"
)


def narrow(text: str) -> str:
    """Full-width letters, digits and signs as ASCII. Every character keeps its position."""
    return text.translate(_NARROW)


def masked(text: str) -> str:
    """`narrow`, with formulas and picture links filled with `$`, so that nothing is found inside them."""
    return _OPAQUE.sub(lambda found: "$" * len(found[0]), narrow(text))


@functools.lru_cache(maxsize=8192)  # most steps look at the same lines
def plain(text: str) -> str:
    """The words alone, on one line, without Markdown, pictures or the LaTeX that only dresses them."""
    text = narrow(IMAGE.sub(" ", text)).replace("{~", "{").replace("\\sim", "~")
    return " ".join(_DRESS.sub(lambda found: " " if "quad" in found[0] else "", text).split())


def tight(text: str) -> str:
    """`plain` without spaces, which OCR scatters through Chinese."""
    return plain(text).replace(" ", "")


def essence(text: str) -> str:
    """Letters and digits only: what two readings of the same words have in common."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", plain(text)))).lower()


def links(text: str) -> list[str]:
    found = ((image["angled"] or image["link"] or image["source"] or "").strip() for image in IMAGE.finditer(text))
    return [link for link in found if link]


def without_images(text: str) -> str:
    lines = [IMAGE.sub("", line).rstrip() for line in text.split("\n")]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
