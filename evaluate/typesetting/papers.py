"""Sets questions as exam papers, screenshots them in headless Chromium, and keeps the pictures in a folder.

Only a question's text and figures reach the browser. A reply is tied to the bytes of the pictures that the model saw,
so a picture that is still true is never made again, and a question keeps its paper and its number.
"""

import base64
import contextlib
import hashlib
import io
import itertools
import math
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, missing_extra
from ..files.pictures import data_url, picture_digest
from ..files.storage import write_atomically
from ..questions.scans import read_typeset_index, text_digest, write_typeset_index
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
MOST_QUESTIONS = 25
_PHOTO = re.compile(r"(paper_\d+)/(\d+)\.png")
Entry = dict[str, Any]


@dataclass(frozen=True)
class Photo:
    png: bytes
    unread_formulas: int  # printed as their LaTeX source
    missing_glyphs: str  # characters that no installed font has


@dataclass(frozen=True)
class Screenshots:
    pages: list[bytes]
    photos: list[Photo]


class Renderer:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self._session = page.context.new_cdp_session(page)

    def render(self, questions: Mapping[int, Question]) -> Screenshots:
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
        return Screenshots([_png(page) for page in pages], photos)

    def _capture(self, box: dict[str, float]) -> "Image":
        from PIL import Image

        request = {"clip": {**box, "scale": SCALE}, "captureBeyondViewport": True, "optimizeForSpeed": True}
        png = base64.b64decode(self._session.send("Page.captureScreenshot", request)["data"])
        return Image.open(io.BytesIO(png)).convert("RGB")


@contextlib.contextmanager
def open_renderer() -> Iterator[Renderer]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise missing_extra("typeset", "Typesetting") from None
    document = b"".join(render_document(HERE / "paper.html", [HERE / "paper.js"], [HERE / "paper.css"]))
    with sync_playwright() as playwright:
        path = _find_browser(playwright.chromium.executable_path)
        try:
            browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-lcd-text"])
            page = browser.new_page(viewport={"width": 794, "height": 1123}, offline=True)
            page.set_content(document.decode())
            yield Renderer(page)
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


@dataclass(frozen=True)
class ExamPaper:
    name: str | None  # its subfolder; None until it is first saved
    questions: dict[int, Question]  # by printed number


class PictureFolder:
    """A folder of typeset exam papers, and its index as it applies to `questions`."""

    def __init__(self, folder: Path, questions: Sequence[Question]) -> None:
        self.folder = folder
        self._questions = questions
        self._contents = {question.id: _content(question) for question in questions}
        self._stored = read_typeset_index(folder) or {}
        self._entries = self._match({name: e for name, e in self._stored.items() if _PHOTO.fullmatch(e["photo"])})

    def exams(self) -> list[ExamPaper]:
        placed: dict[str, dict[int, Question]] = defaultdict(dict)
        for question in self._questions:
            if entry := self._entries.get(question.id):
                photo = Path(entry["photo"])
                placed[photo.parent.name][int(photo.stem)] = question
        new = [question for question in self._questions if question.id not in self._entries]
        return [
            *(ExamPaper(name, dict(sorted(questions.items()))) for name, questions in placed.items()),
            *(ExamPaper(None, dict(enumerate(group, 1))) for group in _divide(new)),
        ]

    def is_current(self, exam: ExamPaper) -> bool:
        return all(
            self._has_photo(question) and all((self.folder / page).is_file() for page in self._pages(question))
            for question in exam.questions.values()
        )

    def save(self, exam: ExamPaper, screenshots: Screenshots) -> None:
        names = (f"paper_{number}" for number in itertools.count(1))
        taken = {Path(entry["photo"]).parent.name for entry in self._entries.values()}
        name = exam.name or next(name for name in names if name not in taken and not (self.folder / name).exists())
        pages = [f"{name}/page_{number}.png" for number in range(1, len(screenshots.pages) + 1)]
        for page, png in zip(pages, screenshots.pages, strict=True):
            write_atomically(self.folder / page, png)
        for (number, question), photo in zip(exam.questions.items(), screenshots.photos, strict=True):
            entry = {"photo": f"{name}/{number}.png", "pages": pages, "number": str(number)}
            if not self._has_photo(question):
                write_atomically(self.folder / f"{name}/{number}.png", photo.png)
            self._entries[question.id] = {**entry, **self._contents[question.id]}
        self.save_index()

    def save_index(self) -> None:
        if self._entries != self._stored:
            write_typeset_index(self.folder, self._entries)
            self._stored = dict(self._entries)

    def _match(self, free: dict[str, Entry]) -> dict[str, Entry]:
        """Each question's entry: by id and content, else by content, as generated ids shift, else by id alone."""
        entries = {q.id: free.pop(q.id) for q in self._questions if q.id in free and self._shows(free[q.id], q)}
        by_content = defaultdict(list)
        for name, entry in free.items():
            by_content[entry["text"], entry.get("figures")].append(name)
        for question in self._questions:
            content = self._contents[question.id]
            names = by_content[content["text"], content["figures"]]
            if question.id not in entries and names:
                entries[question.id] = free.pop(names.pop(0))
        return {**{q.id: free[q.id] for q in self._questions if q.id in free}, **entries}

    def _shows(self, entry: Entry, question: Question) -> bool:
        return self._contents[question.id].items() <= entry.items()

    def _has_photo(self, question: Question) -> bool:
        entry = self._entries.get(question.id)
        return entry is not None and self._shows(entry, question) and (self.folder / entry["photo"]).is_file()

    def _pages(self, question: Question) -> list[str]:
        return self._entries[question.id]["pages"]


def _content(question: Question) -> dict[str, str]:
    figures = hashlib.sha256(" ".join(map(picture_digest, question.images)).encode()).hexdigest()
    return {"text": text_digest(question), "figures": figures}


def _divide(questions: Sequence[Question]) -> Iterator[Sequence[Question]]:
    """A short set is one paper. A long one is divided by subject, then in order into papers of like length."""
    subjects = defaultdict(list)
    for question in questions:
        subjects[question.subject if len(questions) > MOST_QUESTIONS else ""].append(question)
    for group in subjects.values():
        count = math.ceil(len(group) / MOST_QUESTIONS)
        yield from (group[len(group) * n // count : len(group) * (n + 1) // count] for n in range(count))
