"""The Symbol font, whose characters Word and its PDFs store in Unicode's private area."""

import re

_UNKNOWN = "\ufffd"
_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_HIGH = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\ufffd〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
_SYMBOL = {
    0xF000 + code: char for start, chars in ((0x20, _LOW), (0xA1, _HIGH)) for code, char in enumerate(chars, start)
}
_PRIVATE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")


def readable(text: str, font: str) -> str:
    """A character that only its font gives a meaning to becomes U+FFFD."""
    return _PRIVATE.sub(_UNKNOWN, text.translate(_SYMBOL) if "symbol" in font.lower() else text)


def warning_of(text: str) -> str:
    return "a symbol could not be read" if _UNKNOWN in text else ""
