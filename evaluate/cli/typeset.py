"""Make the pictures of `photo` and `exam` mode for questions that have no scans."""

import argparse
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import BAD_INPUT, COMPLETE, InputError
from ..files.pictures import check_picture
from ..files.storage import locked
from ..questions.damage import why_damaged
from ..questions.hub import read_split
from ..questions.local import read_paper
from ..questions.scans import PICTURE_SUFFIXES, scan_folder
from ..questions.select import normal_subject, select
from ..records import Paper, Question
from ..settings import Modes, Settings, split_names
from ..terminal import printable, some, warn
from ..typesetting.papers import ExamPaper, PictureFolder, Screenshots, open_renderer
from .flags import add_options, path, settings_of

EXAMPLE = "--split zh_2603 --subject math"


def add_flags(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--split", nargs="+", action="extend", help="splits of the dataset, such as en_2603")
    source("--json", type=path, metavar="FILE", help="a paper: JSON, CSV or xlsx")
    add_options(
        parser,
        "dataset",
        "fields",
        subject="only the papers that hold these subjects",
        ids="only the papers that hold these questions",
        limit="only the papers that hold the first N questions",
        paper_dir="where to put the folder of pictures",
    )


def run(flags: Namespace) -> int:
    settings = settings_of(flags)
    if flags.json:
        papers = [read_paper(flags.json, settings.paper_dir, fields=settings.fields)]
    else:
        papers = [
            read_split(settings.dataset, split, None, fields=settings.fields) for split in split_names(flags.split)
        ]
    wanted = _wanted(papers, settings)
    folders = [_folder(paper, flags, settings) for paper in papers]
    for paper, folder in zip(papers, folders, strict=True):
        _refuse_scans(folder, paper, settings.modes)
    complete = [_typeset(*job) for job in zip(papers, folders, wanted, strict=True) if job[2]]
    return COMPLETE if all(complete) else BAD_INPUT


def _wanted(papers: Sequence[Paper], settings: Settings) -> list[set[str]]:
    """The ids that the filters keep of each paper. As in `solve`, a subject first labels the questions with none."""
    subjects = [normal_subject(subject) for subject in settings.subject]
    kept = []
    for paper in papers:
        labelled = [replace(q, subject=q.subject or subjects[0]) if subjects else q for q in paper.questions]
        ids = {question.id for subject in subjects or [""] for question in select(labelled, subject, None, None)}
        kept.append([question for question in paper.questions if question.id in ids])
    ids = {question.id for question in select([q for questions in kept for q in questions], None, settings.ids, None)}
    return [set([q.id for q in questions if q.id in ids][: settings.limit]) for questions in kept]


def _folder(paper: Paper, flags: Namespace, settings: Settings) -> Path:
    folder = scan_folder(paper.name, flags.json, settings.paper_dir)
    return settings.paper_dir / paper.name if flags.paper_dir and not folder.exists() else folder


def _refuse_scans(folder: Path, paper: Paper, modes: Modes) -> None:
    """An index would hide them, even with no file overwritten."""
    figures = {path for question in paper.questions for path in question.images}
    subjects = {question.subject for question in paper.questions if question.subject.isalnum()}
    for home in (folder, *(folder.with_name(f"{folder.name}__{subject}") for subject in subjects)):
        for place in {(home / name).parent for name in (modes.photo_name, modes.page_name)}:
            for file in sorted(place.glob("*")):
                if file.suffix.lower() in PICTURE_SUFFIXES and str(file) not in figures:
                    raise InputError(
                        f"{home} holds scans, such as {file.name}, and they are never replaced. "
                        "To use typeset pictures, move the scans elsewhere first."
                    )


def _typeset(paper: Paper, folder: Path, wanted: set[str]) -> bool:
    """Whether every wanted question now has its pictures."""
    faults = {question.id: fault for question in paper.questions if (fault := _fault(question))}
    with locked(folder):
        pictures = PictureFolder(folder, [question for question in paper.questions if question.id not in faults])
        exams = [one for one in pictures.exams() if any(q.id in wanted for q in one.questions.values())]
        due = [exam for exam in exams if not pictures.is_current(exam)]
        if due:
            _render(pictures, due)
        pictures.save_index()
    count = sum(len(exam.questions) for exam in exams)
    print(printable(f"{folder}: questions {count}, papers {len(exams)}, of which made now {len(due)}."))
    if left_out := [name for name in faults if name in wanted]:
        warn(f"Not typeset: {some(left_out)}. In {left_out[0]}: {faults[left_out[0]]}")
    return not left_out


def _fault(question: Question) -> str | None:
    """Printed without its figure, a question would be marked as if it could be answered."""
    try:
        for picture in question.images:
            check_picture(picture)
    except InputError as error:
        return str(error)
    return None if question.text.strip() or question.images else "It has no text."


def _render(pictures: PictureFolder, exams: Sequence[ExamPaper]) -> None:
    from tqdm import tqdm

    unread = []
    with open_renderer() as renderer:
        for exam in tqdm(exams, desc="typesetting", unit="paper", leave=False, disable=None):
            screenshots = renderer.render(exam.questions)
            _refuse_missing_font(exam, screenshots)
            pictures.save(exam, screenshots)
            for question, photo in zip(exam.questions.values(), screenshots.photos, strict=True):
                unread += [question.id] * bool(photo.unread_formulas)
    if unread:
        warn(f"A formula could not be read, and is printed as its LaTeX source, in {some(unread)}.")


def _refuse_missing_font(exam: ExamPaper, screenshots: Screenshots) -> None:
    """A damaged question may keep its boxes, since it is not asked."""
    for question, photo in zip(exam.questions.values(), screenshots.photos, strict=True):
        if photo.missing_glyphs and not why_damaged(question):
            raise InputError(
                f"No installed font has {photo.missing_glyphs[:5]} ({photo.missing_glyphs[:5]!a}), so {question.id} "
                "would be printed with boxes. Install one (on Debian: apt-get install fonts-noto-cjk fonts-noto-core), "
                "or correct the question, then run this again."
            )
