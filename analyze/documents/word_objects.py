"""What a Word paragraph holds beside its text: formulas of three kinds, pictures and shapes."""

import io
import re
from typing import Any

from docvortex.analyzers.native.office.equation.image import decode_image_embedded_equation
from docvortex.analyzers.native.office.equation.mtef import decode_equation_object
from docx.oxml.ns import nsmap, qn
from loguru import logger
from metafile_render import MetafileError, render_metafile
from PIL import Image

from livek12bench.evaluate.files.rendering import as_seen

from .records import Document, picture_link
from .word_fields import field_latex
from .word_formulas import read_formula

logger.disable("docvortex")

_POINTS = {"pt": 1.0, "in": 72.0, "cm": 28.35, "mm": 2.835, "px": 0.75}
_EMU = 12700  # to a point
_SPECK, _FORMULA_HEIGHT = 2.1, 26  # points: a smaller picture is a watermark, and a lower one a formula
_LETTER_WIDTH = 14
_LONGEST_SIDE = 2000
_LOST = "a formula could not be read"
_SHAPES = "a figure is made of Word's own shapes, which are not drawn; save the paper as PDF"


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def value_of(element: Any, path: str, attribute: str = "val") -> str | None:
    """A switch that is given without a value is on."""
    found = None if element is None else element.find(path, nsmap)
    return None if found is None else found.get(qn(f"w:{attribute}"), "on" if attribute == "val" else None)


def field_formula(instruction: str) -> tuple[str, str]:
    """The text of an EQ field, and the reason to doubt it."""
    if not (found := re.match(r"\s*eq\b(.*)", instruction, re.IGNORECASE | re.DOTALL)):
        return "", ""
    latex = field_latex(found[1])
    return (f"${found[1].strip()}$", _LOST) if latex is None else (f"${latex}$" if latex else "", "")


class Objects:
    def __init__(self, part: Any, document: Document) -> None:
        self._part, self._document = part, document

    def read(self, element: Any, boxes: list[Any]) -> tuple[str, str]:
        """Its text and the reason to doubt it. Text boxes are added to `boxes`."""
        inner = {local_name(node): node for node in element.iter()}
        pictures = [node for node in element.iter() if local_name(node) in ("blip", "imagedata")]
        is_formula = "oMath" in inner or (
            "OLEObject" in inner and "equation" in inner["OLEObject"].get("ProgID", "").lower()
        )
        if local_name(element) == "oMath" or (len(pictures) == 1 and "txbxContent" not in inner):
            latex, is_whole = self._latex(element, inner, pictures)
            if latex:
                return f"${_tidy(latex)}$", _LOST * (not is_whole)
            if not pictures:
                return "", _LOST * any(map(str.strip, element.itertext()))
        width, height = _size(element)
        if max(width, height) < _SPECK:
            return "", ""
        own_boxes = list(element.iter(qn("w:txbxContent")))
        boxes += own_boxes
        is_low = height < _FORMULA_HEIGHT and "anchor" not in inner
        text = ""
        for picture in map(self._picture, pictures):
            if picture and is_low and not is_formula and (letter := _letter(picture, width, height)):
                text += letter
            else:
                text += picture_link(self._document.keep(picture) if picture else "lost.png", is_formula or is_low)
        is_group = bool({"wgp", "wpc", "group"} & inner.keys())
        return text, _SHAPES * (is_group or not (pictures or own_boxes))

    def _latex(self, element: Any, inner: dict[str, Any], pictures: list[Any]) -> tuple[str | None, bool]:
        try:
            if local_name(element) == "oMath":
                return read_formula(element)
            if "OLEObject" in inner and (latex := decode_equation_object(self._content(inner["OLEObject"]))):
                return latex, True
            return decode_image_embedded_equation(self._content(pictures[0])), True
        except Exception:  # noqa: BLE001 - whatever the reason, the formula stays a picture and is flagged
            return None, False

    def _content(self, element: Any) -> bytes:
        """Empty for what is only linked to, which is never fetched."""
        part = self._part.related_parts.get(element.get(qn("r:embed")) or element.get(qn("r:id")))
        return part.blob if part else b""

    def _picture(self, element: Any) -> Image.Image | None:
        content = self._content(element)
        try:
            if content.startswith((b"\xd7\xcd\xc6\x9a", b"\x01\x00", b"\x02\x00")):
                content = render_metafile(content, dpi=200).data
            with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")) as opened:
                picture = as_seen(opened)
                left, top, right, bottom = _trimmed(element)
                picture = picture.crop(
                    (
                        left * picture.width,
                        top * picture.height,
                        (1 - right) * picture.width,
                        (1 - bottom) * picture.height,
                    )
                )
                picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                return picture
        except (OSError, ValueError, SyntaxError, MetafileError, Image.DecompressionBombError):
            return None


def _tidy(latex: str) -> str:
    """MathType names the style of every letter and number."""
    latex = re.sub(r"(\\[A-Za-z]+)(?=\\mathit\{)", r"\1 ", " ".join(latex.split()))
    return re.sub(r"\\mathit\{([A-Za-z])\}|(?<![_^])\\text\{([\d.+=-]+)\}", r"\1\2", latex)


def _letter(picture: Image.Image, width: float, height: float) -> str:
    """Publishers mark their copies by turning a full stop or a character here and there into a picture."""
    ink = picture.convert("L").point(lambda level: 255 * (level < 160)).getbbox()
    if not ink or width > _LETTER_WIDTH:
        return ""
    if max((ink[2] - ink[0]) * width / picture.width, (ink[3] - ink[1]) * height / picture.height) < 2.2:
        return "."
    from .ocr import read_character

    return read_character(picture)


def _size(element: Any) -> tuple[float, float]:
    """As it is shown, in points."""
    for node in element.iter():
        if local_name(node) == "extent":
            return int(node.get("cx", 0)) / _EMU, int(node.get("cy", 0)) / _EMU
        found = re.findall(r"(?:^|;)\s*(width|height):\s*(\d*\.?\d+)(pt|in|cm|mm|px)", node.get("style", ""))
        if len(sides := {side: float(number) * _POINTS[unit] for side, number, unit in found}) == 2:
            return sides["width"], sides["height"]
    return _LONGEST_SIDE, _LONGEST_SIDE


def _trimmed(picture: Any) -> list[float]:
    """The share that is cut off at each side. What is cut off may be another figure, or a key."""
    if (edges := picture.getparent().find(qn("a:srcRect"))) is not None:
        return [max(int(edges.get(side, 0)), 0) / 100_000 for side in "ltrb"]
    shares = [picture.get(f"crop{side}", "0") for side in ("left", "top", "right", "bottom")]
    return [max(float(share.rstrip("f")), 0) / (65536 if share.endswith("f") else 1) for share in shares]
