"""Views of OCR text that patterns are matched against. What is written out is always the text itself."""

import functools
import re
import unicodedata

CJK = "\u4e00-\u9fff"
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0xA0: 0x20}
_NARROW |= {0x1D434 + at: ord("A") + at for at in range(7)}  # option letters typed in a formula editor

ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*/?>"""  # the rest of a tag, which "a<p, c>d" has not
IMAGE = re.compile(
    r"!\[[^\]\n]{0,300}\]\(\s*(?:<(?P<angled>[^<>\n]+)>|(?P<link>(?:[^()\n\"]|\([^()\n]{0,40}\))*))(?:\"[^\"\n]*\")?\)"
    r"|<img\b[^<>]*?\bsrc=[\"'](?P<source>[^\"'<>]+)[\"'][^<>]*>"
)
FLOATING = "![floating]"  # how a converter starts the link to a figure that stands beside the text
BLANK_MARK = re.compile(
    r"(?:\\?_){3,}|\\qquad|\\underline\s*\{(?:\s|\\q?quad|\\hspace\{\w+\}|\\[ ,;])*\}|▲|<u>\s*</u>|\.{8,}"
)
CAPTION = re.compile(r"\(?(?:第?\d+题图|图\(?\w{1,2}\)?|[甲乙丙丁a-d]|Fig(?:ure|\.)?[\d.]+)\)?")
MENTIONS_FIGURE = re.compile(
    r"如[下右左]?图|[下右左上]图|图[中示甲乙]|图\(?[1-9a-d]\)?(?:所示|[中为是])|见图"
    r"|(?i:(?:figure|diagram|graph)s?(?:below|above|shows)|(?:shownin|in|see)(?:the)?(?:figure|diagram|fig\.))"
)
_OPAQUE = re.compile(rf"\$\$[^$]*\$\$|\$[^$]*\$|\\\(.{{0,400}}?\\\)|{IMAGE.pattern}")
_NOT_A_BRACE, _DEEPEST = re.compile("[^{}]+"), 50
_FORMATTING = re.compile(
    r"\\(?:math(?:rm|bf|it|sf|bb)|text(?:bf|rm|it)?|boldsymbol|operatorname|left|right|q?quad|displaystyle)(?![a-z])"
    r"|\\[,;! ()\[\]]|\\(?=[._*~-])|[${}*#]|</?(?:u|br|div|p|center|sub|sup)" + ATTRIBUTES
)


def narrow(text: str) -> str:
    """Full-width letters, digits and signs as ASCII. Every character keeps its position."""
    return text.translate(_NARROW)


def masked(text: str) -> str:
    """`narrow`, with formulas and picture links filled with `$`, so that nothing is found inside them."""
    return _OPAQUE.sub(lambda found: "$" * len(found[0]), narrow(text))


@functools.lru_cache(maxsize=32768)  # most steps look at the same lines
def plain(text: str) -> str:
    """The words alone, on one line, without Markdown, pictures or the LaTeX that only formats them."""
    text = narrow(IMAGE.sub(" ", text)).replace("{~", "{").replace("\\sim", "~")
    return " ".join(_FORMATTING.sub(lambda found: " " if "quad" in found[0] else "", text).split())


def tight(text: str) -> str:
    """`plain` without spaces, which OCR scatters through Chinese."""
    return plain(text).replace(" ", "")


def essence(text: str) -> str:
    """Letters and digits only: what two readings of the same words have in common."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", plain(text)))).lower()


def links(text: str) -> list[str]:
    found = ((image["angled"] or image["link"] or image["source"] or "").strip() for image in IMAGE.finditer(text))
    return [link for link in found if link]


def has_unread_formula(text: str) -> bool:
    """A picture that stands for an equation object, whose preview cannot be relied on to be drawn right."""
    return any(re.search(r"^!\[formula\]|\.[we]mf\b", found[0], re.IGNORECASE) for found in IMAGE.finditer(text))


def has_formula_picture(text: str) -> bool:
    """A picture that is read as a part of the words: it shares their line, or a converter says so."""
    lines = [line for line in text.split("\n") if IMAGE.search(line)]
    return has_unread_formula(text) or any("![inline]" in line or essence(line) for line in lines)


def with_links_numbered(text: str) -> tuple[str, list[str]]:
    """The text with `![](#1)` for its first picture and so on, and the links in that order."""
    found = list(dict.fromkeys(links(text)))
    numbered = IMAGE.sub(lambda image: "".join(f"![](#{found.index(link) + 1})" for link in links(image[0])), text)
    return _tidy(numbered), found


def without_closing_links(text: str) -> str:
    """Figures follow a question's text anyway, so those that all stand under it need no links."""
    words, _, closing = text.partition("![](#1)")
    return text if without_images(closing) or words.rpartition("\n")[2].strip() else _tidy(words)


def without_images(text: str) -> str:
    return _tidy(IMAGE.sub("", text))


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


def broken_formula(text: str) -> str:
    """What is wrong with the first formula that cannot be typeset, or "". A dollar sign may also be money."""
    text = re.sub(r"\\[\\${}]", "  ", IMAGE.sub(" ", text))
    for found in _OPAQUE.finditer(text):
        unmatched = _NOT_A_BRACE.sub("", found[0])
        for _ in range(min(len(unmatched) // 2, _DEEPEST)):
            unmatched = unmatched.replace("{}", "")
        if unmatched and re.search(r"\\|[_^]\{", found[0]):
            return f"the braces of {' '.join(found[0].split()):.60} do not match"
    rest = _OPAQUE.sub(" ", text)
    if "$" in rest and re.search(r"\\[a-zA-Z]{2}|[_^]\{", rest):
        return "a formula lacks one of its dollar signs"
    return ""
