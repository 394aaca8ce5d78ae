"""Whether a text is written in one language alone."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from ...errors import missing_extra

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_HAN, _KANA, _HANGUL = "\u3400-\u9fff", "\u3040-\u30ff", "\uac00-\ud7af"
_SCRIPTS = {
    **dict.fromkeys(("en", "de", "es", "fr", "id", "it", "ms", "pt", "sw", "vi"), _LATIN),
    "zh": _HAN,
    "ja": _HAN + _KANA,
    "ko": _HANGUL,
    "ar": "\u0620-\u065f",
    "bn": "\u0980-\u09e3",
    "ru": "\u0400-\u04ff",
    "te": "\u0c00-\u0c63",
    "th": "\u0e01-\u0e4e",
}
_SHORT_TEXT = 15
_FOREIGN_SHARE = 0.1  # room for a quoted term or a heading
_PASSAGES, _PASSAGE_LENGTH, _SHORTEST_PASSAGE = 12, 200, 50
_UNLIKELY = 0.1  # a passage is foreign if the language is less likely than this, relative to the likeliest

# Each alternative stops at the next opening delimiter, so that unclosed ones cost linear time.
_MATHEMATICS = re.compile(
    r"\$\$[^$]*\$\$|\$[^$\n]*\$"
    r"|\\\([^\\]*(?:\\[^()][^\\]*)*\\\)"
    r"|\\\[[^\\]*(?:\\[^\[\]][^\\]*)*\\\]"
    r"|\\begin\{[^\\]*(?:\\(?!begin\{|end\{)[^\\]*)*\\end\{[a-zA-Z*]+\}"
    r"|\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
)
# What is left of undelimited mathematics: commands, functions, variables and names of points.
_NOTATION = re.compile(r"\\[a-zA-Z]+|\b(?:sqrt|sin|cos|tan|log|ln|exp|mod|gcd|lcm|max|min|[A-Z]{2,4}|[a-zA-Z])\b")
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|[\n。！？।]")
_LATIN_PHRASE = re.compile(rf"(?<![{_LATIN}])[{_LATIN}]{{2,}}(?:[ ,']+[{_LATIN}]{{2,}}){{2,}}")
_SYLLABLES = re.compile(f"[{_HAN}{_KANA}{_HANGUL}]")
_LETTERS = re.compile(r"[^\W\d_\u0370-\u03ff\u2100-\u214f²³¹ºª\u2070-\u209f¼-¾\U0001d400-\U0001d7ff]+")

# The detector's models hardly tell Malay from Indonesian, so words that only one of them uses decide.
_OWN_WORDS = {
    "ms": re.compile(
        r"\b(?:kerana|iaitu|ialah|jawapan|nombor|berbeza|perbezaan|bahawa|bahagi|bahagian|dibahagi|dibahagikan|darab"
        r"|didarab|sahaja|mahu|cuba|wang|baki|peratus|sifar|integer|perdana|pemboleh|pembolehubah|bulatan|jejari"
        r"|kebarangkalian|ketaksamaan|mengira|semak|lapan|minit|isipadu|matematik|teorem|selepas)(?:nya)?\b"
    ),
    "id": re.compile(
        r"\b(?:karena|yaitu|jawaban|nomor|berbeda|perbedaan|bahwa|bagian|dibagi|dikali|dikalikan|bisa|mau|coba|uang"
        r"|persen|nol|prima|variabel|lingkaran|peluang|pertidaksamaan|delapan|menit|matematika|teorema|soal"
        r"|butuh|dibutuhkan|solusi|misalkan)(?:nya)?\b"
    ),
}


def is_consistent(text: str, language: str) -> bool:
    """Whether the text, without its delimited mathematics, is very short or in `language` alone."""
    prose = _MATHEMATICS.sub(" ", text)
    if len(" ".join(prose.split(maxsplit=_SHORT_TEXT + 1))) <= _SHORT_TEXT:
        return True
    passages = list(_passages(prose))
    own = foreign = 0
    for passage in passages:
        in_script, outside = _split_by_script(passage, _SCRIPTS[language])
        if in_script and _reads_as(in_script, language):
            own += _weight(in_script)
        else:
            foreign += _weight(in_script)
        foreign += _weight(outside)
    if not own:
        return not any(_LETTERS.search(passage) for passage in passages)
    return foreign <= _FOREIGN_SHARE * (own + foreign) and not _is_the_neighbour(" ".join(passages), language)


def load_detector(language: str) -> Any:
    """One for the languages that share this one's script. The Latin one takes seconds to load."""
    script = _SCRIPTS[language]
    return _detector(tuple(code for code, other in _SCRIPTS.items() if other in script or script in other))


@functools.cache
def _detector(languages: tuple[str, ...]) -> Any:
    if len(languages) == 1:
        return None
    try:
        from lingua import IsoCode639_1, LanguageDetectorBuilder
    except ImportError:
        raise missing_extra("polymath", "PolyMath's language consistency") from None
    codes = [getattr(IsoCode639_1, code.upper()) for code in languages]
    return LanguageDetectorBuilder.from_iso_codes_639_1(*codes).with_preloaded_language_models().build()


def _passages(prose: str) -> Iterator[str]:
    """A short text in whole sentences; a long one as evenly spaced excerpts, which bounds the time."""
    if len(prose) > _PASSAGES * _PASSAGE_LENGTH:
        step = (len(prose) - _PASSAGE_LENGTH) / (_PASSAGES - 1)
        for index in range(_PASSAGES):
            start = round(index * step)
            yield _NOTATION.sub(" ", prose[start : start + _PASSAGE_LENGTH])
        return
    shortest, passage = max(_SHORTEST_PASSAGE, len(prose) // _PASSAGES), ""
    for sentence in _SENTENCE_END.split(_NOTATION.sub(" ", prose)):
        passage += f" {sentence}."
        if _weight("".join(_LETTERS.findall(passage))) >= shortest:
            yield passage
            passage = ""
    yield passage


def _split_by_script(passage: str, script: str) -> tuple[str, str]:
    """The words in the language's script, and the others. Lone Latin words are names and units in any language."""
    in_script = " ".join(re.findall(f"[{script}]+", passage))
    outside = _LETTERS.findall(re.sub(f"[{script}{_LATIN}]+", " ", passage))
    return in_script, " ".join(outside if script == _LATIN else outside + _LATIN_PHRASE.findall(passage))


def _reads_as(words: str, language: str) -> bool:
    if not (detector := load_detector(language)):
        return True
    likelihoods = detector.compute_language_confidence_values(words)
    family = _OWN_WORDS.keys() if language in _OWN_WORDS else {language}
    best = max(entry.value for entry in likelihoods if entry.language.iso_code_639_1.name.lower() in family)
    return bool(round(best, 6) >= round(_UNLIKELY * likelihoods[0].value, 6))


def _is_the_neighbour(text: str, language: str) -> bool:
    if language not in _OWN_WORDS:
        return False
    counts = {code: len(words.findall(text.lower())) for code, words in _OWN_WORDS.items()}
    return counts[language] < max(counts.values())


def _weight(words: str) -> int:
    """A length in letters, where a character that stands for a syllable counts as three."""
    return len(words) - words.count(" ") + 2 * len(_SYLLABLES.findall(words))
