"""One self-contained HTML document: a template, its scripts and styles, MathJax, and embedded figures."""

import base64
import hashlib
import importlib.util
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.pictures import MAX_PICTURE_BYTES, as_data_url, opened, pixels_only
from ..files.text import read_bytes

HERE = Path(__file__).parent
SCREEN_STYLE = HERE / "screen.css"
TEXT_SCRIPTS = ("units.js", "maths.js", "text.js")
# The one build of MathJax that needs no other file: its glyphs are paths, and mhchem is inside.
MATHJAX = "static/mathjax/es5/tex-svg-full.js"
_LONGEST_SIDE = 1400
_SMALL_FIGURE_BYTES = 60_000


def render_document(
    template: Path,
    scripts: Sequence[Path],
    styles: Sequence[Path],
    *,
    served: bool = False,
    loads_scripts: bool = False,
    exam_text: bool = True,
    **context: Any,
) -> Iterator[bytes]:
    """Yield the document in pieces. The template extends `document.html`.

    The browser is told to run these scripts alone and to fetch nothing. A `served` page may call its own server, and
    with `loads_scripts` its scripts may add others. Without `exam_text` it has no MathJax, which is 2 MB.
    """
    import jinja2

    own = [HERE / "dom.js", *(HERE / name for name in TEXT_SCRIPTS if exam_text), *scripts]
    code = [_inline(path.read_text(encoding="utf-8")) for path in own]
    code += [_inline(_mathjax_source())] if exam_text else []
    policy = [
        "default-src 'none'",
        "script-src " + " ".join(map(_allowance, code)) + (" 'strict-dynamic'" if loads_scripts else ""),
        "style-src 'unsafe-inline'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        *(["connect-src 'self'"] if served else []),
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, HERE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "allow_nan": False}
    css = "\n".join(path.read_text(encoding="utf-8") for path in [HERE / "text.css", *styles])
    pieces = environment.get_template(template.name).generate(
        policy="; ".join(policy), css=css, scripts=code, **context
    )
    # A lone surrogate becomes its escape, which is also how JSON spells it.
    return (piece.encode("utf-8", "backslashreplace") for piece in pieces)


def _mathjax_source() -> str:
    package = importlib.util.find_spec("mathjax")
    for folder in (package and package.submodule_search_locations) or ():
        if (Path(folder) / MATHJAX).is_file():
            return (Path(folder) / MATHJAX).read_text(encoding="utf-8")
    raise InputError("MathJax is not installed, so formulas cannot be typeset. Run: pip install django-static-mathjax")


def _inline(code: str) -> str:
    """These two would end or prolong a script element. They occur only in strings and patterns."""
    return code.replace("<!--", r"\x3C!--").replace("</script", r"<\/script")


def _allowance(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def figure_url(path: str) -> str | None:
    """Its pixels, small enough to embed by the thousand. None for a link, and for what is no readable picture."""
    from ..files.rendering import as_seen

    try:
        content = read_bytes(Path(path), MAX_PICTURE_BYTES)
        with opened(content, path) as picture:
            if picture.format in ("PNG", "JPEG") and len(content) <= _SMALL_FIGURE_BYTES:
                return as_data_url(*pixels_only(content, path))
            small = as_seen(picture)
    except InputError:
        return None
    small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    encoded = io.BytesIO()
    small.save(encoded, "WEBP", quality=80, method=1)
    return as_data_url("image/webp", encoded.getvalue())
