"""Which questions go into a set, and under which ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.fields import to_questions
from livek12bench.evaluate.questions.figures import FIGURE_LINK, Figures
from livek12bench.evaluate.questions.hub import files_under, read_dataset
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.terminal import some

from ..collection import TRANSLATED_FIELDS, TRANSLATION_FIELD, Original, own_flags, read_originals, translated_scheme
from ..duplicates import DuplicateIndex, Signature
from ..flags import PaperFlags, is_note, reason_to_hold

_ID = re.compile(r"([a-z]{2})_\w+?_([a-z]+)_(\d+)")
_SEPARATOR = "/"  # in a source, between the name of the file and the id


@dataclass
class Selection:
    questions: dict[str, Question] = field(default_factory=dict)  # by released id: new ones, and corrections
    sources: dict[str, str] = field(default_factory=dict)  # by released id: the paper and the id that it came from
    held: list[tuple[Path, str, str]] = field(default_factory=list)  # the file, the question's id, and why
    outdated: dict[str, str] = field(default_factory=dict)  # released ids, and what now has their place in the paper


class Selector:
    """`released` is what the set has already, with its `sources`; `earlier` is every other published question."""

    def __init__(
        self,
        name: str,
        subjects: Sequence[str],
        released: Sequence[Question],
        sources: dict[str, str],
        earlier: Iterable[Question],
    ) -> None:
        self._subjects = subjects
        self.selection = Selection(sources=dict(sources))
        self._name, self._index, self._formerly = name, DuplicateIndex(), ""
        self._released = {question.id: _signature(question) for question in released}
        self._by_words: dict[object, list[Signature]] = defaultdict(list)
        for signature in self._released.values():
            self._by_words[signature.whole].append(signature)
        self._by_source = {(source, name[:2]): name for name, source in sources.items() if name in self._released}
        self._last: Counter[str] = Counter()
        self._successors: dict[str, str] = {}
        for found in filter(None, map(_ID.fullmatch, self._released)):
            self._last[found[2]] = max(self._last[found[2]], int(found[3]))
        others = [question for question in earlier if question.id not in self._released]
        if taken := [other.id for other in others if other.id.startswith((f"zh_{name}_", f"en_{name}_"))]:
            raise InputError(
                f"{taken[0]} is published, but not in the output folder. "
                "Add to a copy of that dataset, or take another --set."
            )
        self._known = {*self._released, *(other.id for other in others)}
        for signature in (*self._released.values(), *map(_signature, others)):
            self._index.add(signature)

    def take(self, papers: Sequence[Original]) -> None:
        for paper in papers:
            signatures = list(map(_signature, paper.questions))
            self._formerly = self._former_name(signatures, [one.path.name for one in papers])
            flags = PaperFlags([question.extra for question in paper.questions])
            for position, (question, signature) in enumerate(zip(paper.questions, signatures, strict=True)):
                is_wanted = not self._subjects or question.subject in ("", *self._subjects)
                if is_wanted and (reason := self._take(paper, question, signature, flags.holding(position))):
                    self.selection.held.append((paper.path, question.id, reason))
        self.selection.outdated = {
            old: new for old, new in self._successors.items() if old not in self.selection.questions
        }

    def _take(self, paper: Original, question: Question, signature: Signature, flags: Sequence[str]) -> str:
        """Returns why it is held back."""
        if isinstance(question.extra.get(TRANSLATION_FIELD), dict):
            return "it is a translation, which goes out only with its original; put that beside it, and name it"
        language, translation = ("zh", paper.translation_of(question)) if paper.is_chinese else ("en", None)
        source = f"{paper.path.name}{_SEPARATOR}{question.id}"
        name = self._released_as(source, language, signature)
        if reason := reason_to_hold(question, flags, self._subjects):
            return reason + self._staying(name)
        if not name:
            if repeated := self._repeated(signature, translation):
                return f"it repeats {some(repeated, 3)}"
            self._last[question.subject] += 1
            name = f"{language}_{self._name}_{question.subject}_{self._last[question.subject]:04d}"
            if former := self._by_source.get((source, language)):
                self._successors[former] = name
        question = replace(question, extra={"paper": paper.path.stem, **question.extra})
        self._add(name, question, signature, source)
        english = f"en{name[2:]}"
        has_english = paper.is_chinese and (paper.translations or english in self._released)
        if has_english and (reason := self._take_translation(english, question, translation, source)):
            self.selection.held.append((paper.translation_path, question.id, reason + self._staying(english)))
        return ""

    def _take_translation(self, name: str, original: Question, translation: Question | None, source: str) -> str:
        """Returns why it is held back. Only its words are its own."""
        if not translation:
            return "it has no translation of its present wording and key; run translate"
        scheme = translated_scheme(original, translation)
        if scheme is None:
            return "it has no translation of its present marking scheme; run translate"
        words = {field: getattr(translation, field) for field in (*TRANSLATED_FIELDS, "images")}
        english = replace(original, **words, marking_scheme=scheme)
        flags = [flag for flag in own_flags(translation) if not is_note(flag)]
        if reason := reason_to_hold(english, flags, self._subjects) or _difference_from_original(english, original):
            return reason
        self._add(name, english, _signature(english), source)
        return ""

    def _staying(self, name: str | None) -> str:
        return f" ({name} stays as it was released)" * (name in self._released)

    def _repeated(self, signature: Signature, translation: Question | None) -> list[str]:
        """The translation is compared only with what exists in English alone, since originals tell more."""
        found = self._index.originals(signature)
        if translation and not found:
            english = self._index.originals(_signature(translation))
            found = [other for other in english if f"zh{other.name[2:]}" not in self._known]
        return [other.name for other in found]

    def _released_as(self, source: str, language: str, signature: Signature) -> str | None:
        """By its very words if they came from this paper; or by its place there, if it was only corrected."""
        paper = source.partition(_SEPARATOR)[0]
        own = [
            other.name for other in self._same(signature) if self._paper_of(other.name) in (paper, self._formerly, "")
        ]
        if not own and (name := self._by_source.get((source, language))):
            old = self._released[name]
            if signature.whole.share(old.whole) >= 0.7 and (
                signature.numbers == old.numbers or signature.key == old.key
            ):
                own = [name]
        return next((name for name in own if name.startswith(language) and name not in self.selection.questions), None)

    def _same(self, signature: Signature) -> list[Signature]:
        """The released questions that have its very words."""
        return [other for other in self._by_words[signature.whole] if signature.repeats(other)]

    def _paper_of(self, name: str) -> str:
        return self.selection.sources.get(name, "").partition(_SEPARATOR)[0]

    def _former_name(self, signatures: Collection[Signature], present: Collection[str]) -> str:
        """Of a paper that was renamed after its release."""
        names = Counter(self._paper_of(other.name) for one in signatures for other in self._same(one)[:1])
        common = (name for name, count in names.most_common(1) if 2 * count > len(signatures))
        return next((name for name in common if name not in present), "")

    def _add(self, name: str, question: Question, signature: Signature, source: str) -> None:
        self.selection.questions[name] = replace(question, id=name, set=self._name)
        self.selection.sources[name] = source
        if name not in self._known:
            self._known.add(name)
            signature.name = name
            self._index.add(signature)


def _difference_from_original(translation: Question, original: Question) -> str:
    """A person may have edited the translation."""
    if all(re.fullmatch("[A-G]+", part) for part in original.answer):
        has_key = "".join(translation.answer) == "".join(original.answer)
    else:
        has_key = len(translation.answer) == len(original.answer)
    if not has_key:
        return "its key is not the original's"
    figures = [(len(one.images), FIGURE_LINK.findall(one.text)) for one in (translation, original)]
    return "" if figures[0] == figures[1] else "its figures are not the original's"


def _signature(question: Question) -> Signature:
    return Signature(question.id, question.text, question.answer)


SPLIT = re.compile(r"(?<![a-z\d])[a-z]{2}_\d+")


def published(dataset: str, paper_dir: Path) -> Iterator[Question]:
    """`dataset` is a hub id, a dataset's folder, or papers."""
    root = Path(dataset).expanduser()
    if root.is_dir() and (splits := split_names(root)):
        for split in splits:
            yield from questions_of(dataset, split)
    elif root.exists():
        for paper in read_originals([root], paper_dir):
            yield from (*paper.questions, *paper.translations)
    else:
        for split in _hub_splits(dataset):
            yield from questions_of(dataset, split)


def split_names(root: Path) -> list[str]:
    """Those of a folder that are named as the hub's, such as zh_2603."""
    data = (path for path in files_under(root) if path.suffix in (".parquet", ".arrow", ".json", ".jsonl", ".csv"))
    names = (re.sub(r"-\d{4,5}\b.*|\.\w+$", "", part) for path in data for part in path.relative_to(root).parts)
    return sorted({name for name in names if SPLIT.fullmatch(name)})


def questions_of(dataset: str, split: str) -> tuple[Question, ...]:
    return to_questions(read_dataset(dataset, split)[0], split, Figures([Path(dataset)]), editable=False)


def _hub_splits(dataset: str) -> list[str]:
    from huggingface_hub import HfApi

    name, _, revision = dataset.removeprefix("hf://datasets/").partition("@")
    try:
        files = HfApi().list_repo_files(name, revision=revision or None, repo_type="dataset")
    except Exception as error:  # the hub's errors share no base class
        raise InputError(
            f"{dataset} is no local folder, and the hub does not offer it ({type(error).__name__}). "
            "Check the name and the connection, or give --against the folder of a copy."
        ) from error
    if not (splits := sorted({split for file in files for split in SPLIT.findall(file)})):
        raise InputError(f"{dataset} has no split named like zh_2603. Give --against a copy of its data files.")
    return splits
