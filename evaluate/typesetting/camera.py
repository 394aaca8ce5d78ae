"""Pictures of typeset questions, taken by headless Chromium. Only a question's text and figures reach it."""

import base64
import contextlib
import io
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files.pictures import data_url
from ..records import Question
from .document import HERE, render_document

if TYPE_CHECKING:
    from PIL.Image import Image
    from playwright.sync_api import Page

SCALE = 1.5  # 144 pixels an inch: subscripts stay legible, and a page is 1,191 pixels wide
BROWSER_VARIABLE = "LIVEK12BENCH_CHROMIUM"
BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
# "12.", "12、" or "Question 12:" from the paper that the question came from, but not "1.5 mol" or "1、2、3".
_OWN_NUMBER = re.compile(
    r"\A\s*(?:\d{1,3}(?:[.．、](?![\d.])|[.．](?=(?:19|20)\d\d\s*年))"
    r"|第\s*\d{1,3}\s*题[.．:：\s]|(?:Question|Problem|Q)\s*\d{1,3}[.:](?!\d))[ \t]*"
)


@dataclass(frozen=True)
class Photo:
    png: bytes
    unread_formulas: int  # printed as their LaTeX source
    missing_glyphs: str  # characters that no installed font has


@dataclass(frozen=True)
class Shots:
    pages: list[bytes]
    photos: list[Photo]


class Camera:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self._session = page.context.new_cdp_session(page)

    def shoot(self, questions: Mapping[int, Question]) -> Shots:
        """One paper, from its questions by number."""
        printed = [
            {
                "number": number,
                "text": _OWN_NUMBER.sub("", question.text),
                "figures": [{"name": path, "url": data_url([path])} for path in question.images],
            }
            for number, question in questions.items()
        ]
        layout = self._page.evaluate("questions => Paper.layOut(questions)", printed)
        pages = [self._capture(box) for box in layout["pages"]]
        photos = []
        for placed in layout["questions"]:
            x, y, width, height = (round(placed["box"][side] * SCALE) for side in ("x", "y", "width", "height"))
            cut = pages[placed["page"]].crop((x, y, x + width, y + height))
            photos.append(Photo(_png(cut), placed["unread"], placed["missing"]))
        return Shots([_png(page) for page in pages], photos)

    def _capture(self, box: dict[str, float]) -> "Image":
        from PIL import Image

        request = {"clip": {**box, "scale": SCALE}, "captureBeyondViewport": True, "optimizeForSpeed": True}
        png = base64.b64decode(self._session.send("Page.captureScreenshot", request)["data"])
        return Image.open(io.BytesIO(png)).convert("RGB")


@contextlib.contextmanager
def open_camera() -> Iterator[Camera]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise InputError(
            "Typesetting drives a browser with Playwright. "
            "Run `bash setup.sh typeset`, or `pip install '.[typeset]'`, in the checkout."
        ) from None
    document = b"".join(render_document(HERE / "paper.html", [HERE / "paper.js"], [HERE / "paper.css"]))
    with sync_playwright() as playwright:
        path = _find_browser(playwright.chromium.executable_path)
        try:
            browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-lcd-text"])
            page = browser.new_page(viewport={"width": 794, "height": 1123}, offline=True)
            page.set_content(document.decode())
            yield Camera(page)
        except Error as error:
            raise InputError(
                f"The browser {path} failed: {error.message.splitlines()[0]}. Finished papers are kept. "
                f"Run this again, or name another Chromium in {BROWSER_VARIABLE}."
            ) from None


def _find_browser(playwrights_own: str) -> str:
    if named := os.environ.get(BROWSER_VARIABLE):
        if path := shutil.which(named):
            return path
        raise InputError(f"{BROWSER_VARIABLE} is {named}, which is not a program. Set it to Chromium's path.")
    installed = (playwrights_own, "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    for path in (*map(shutil.which, BROWSER_NAMES), *installed):
        if path and Path(path).is_file():
            return path
    raise InputError(
        "Typesetting needs Chromium or Chrome, and none was found. Install one (playwright install chromium), "
        f"or put its path in {BROWSER_VARIABLE}."
    )


def _png(picture: "Image") -> bytes:
    from PIL import ImageChops

    grey = picture.convert("L")
    is_grey = ImageChops.difference(picture, grey.convert("RGB")).getbbox() is None
    encoded = io.BytesIO()
    (grey if is_grey else picture).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()
