"""PolyMath's problems, and the request that is added to them in each language."""

# ruff: noqa: E501 - a line for each language

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...files.json_text import restore_backslashes
from ...questions.values import read_list, read_string
from ...records import BLANK, Question
from ..files import required


class Requests(NamedTuple):
    box: str
    think: str  # with a place for one of the next three
    question: str
    english: str
    preferred: str


_BOX = r"$\boxed{}$"
# A model wrote these sentences; no native speaker has read them.
REQUESTS = {
    "en": Requests(f"Write your final answer inside {_BOX}.", "Think and answer in {}.", "English", "English", "whichever language you prefer"),
    "zh": Requests(f"请把最终答案写在 {_BOX} 里。", "请用{}思考并作答。", "中文", "英文", "你最擅长的语言"),
    "ar": Requests(f"اكتب إجابتك النهائية داخل {_BOX}.", "فكّر وأجب {}.", "باللغة العربية", "باللغة الإنجليزية", "باللغة التي تفضلها"),
    "bn": Requests(f"আপনার চূড়ান্ত উত্তরটি {_BOX}-এর ভিতরে লিখুন।", "{} চিন্তা করুন এবং উত্তর দিন।", "বাংলায়", "ইংরেজিতে", "আপনার পছন্দের ভাষায়"),
    "de": Requests(f"Schreibe dein Endergebnis in {_BOX}.", "Denke und antworte {}.", "auf Deutsch", "auf Englisch", "in der Sprache, die du bevorzugst"),
    "es": Requests(f"Escribe tu respuesta final dentro de {_BOX}.", "Piensa y responde en {}.", "español", "inglés", "el idioma que prefieras"),
    "fr": Requests(f"Écris ta réponse finale dans {_BOX}.", "Réfléchis et réponds {}.", "en français", "en anglais", "dans la langue de ton choix"),
    "id": Requests(f"Tuliskan jawaban akhirmu di dalam {_BOX}.", "Berpikirlah dan jawablah dalam {}.", "bahasa Indonesia", "bahasa Inggris", "bahasa yang kamu sukai"),
    "it": Requests(f"Scrivi la risposta finale dentro {_BOX}.", "Ragiona e rispondi {}.", "in italiano", "in inglese", "nella lingua che preferisci"),
    "ja": Requests(f"最終的な答えは {_BOX} の中に書いてください。", "{}で考え、回答してください。", "日本語", "英語", "最も得意な言語"),
    "ko": Requests(f"최종 답은 {_BOX} 안에 적어 주세요.", "{}로 생각하고 답해 주세요.", "한국어", "영어", "가장 편한 언어"),
    "ms": Requests(f"Tulis jawapan akhir anda di dalam {_BOX}.", "Fikir dan jawab dalam {}.", "bahasa Melayu", "bahasa Inggeris", "bahasa pilihan anda"),
    "pt": Requests(f"Escreva a sua resposta final dentro de {_BOX}.", "Pense e responda {}.", "em português", "em inglês", "no idioma que preferir"),
    "ru": Requests(f"Запиши окончательный ответ внутри {_BOX}.", "Рассуждай и отвечай {}.", "на русском языке", "на английском языке", "на том языке, который тебе удобнее"),
    "sw": Requests(f"Andika jibu lako la mwisho ndani ya {_BOX}.", "Fikiri na ujibu kwa {}.", "Kiswahili", "Kiingereza", "lugha unayoipendelea"),
    "te": Requests(f"మీ తుది సమాధానాన్ని {_BOX} లోపల రాయండి.", "{} ఆలోచించి సమాధానం ఇవ్వండి.", "తెలుగులో", "ఆంగ్లంలో", "మీకు నచ్చిన భాషలో"),
    "th": Requests(f"เขียนคำตอบสุดท้ายไว้ใน {_BOX}", "โปรดคิดและตอบเป็น{}", "ภาษาไทย", "ภาษาอังกฤษ", "ภาษาที่คุณถนัดที่สุด"),
    "vi": Requests(f"Hãy viết đáp án cuối cùng vào trong {_BOX}.", "Hãy suy nghĩ và trả lời bằng {}.", "tiếng Việt", "tiếng Anh", "ngôn ngữ bạn thấy thuận tiện nhất"),
}  # fmt: skip
THINK_IN = ("question", "english", "preferred")


def request(language: str, think_in: str | None) -> str:
    words = REQUESTS[language]
    return f"{words.box} {words.think.format(getattr(words, think_in))}" if think_in else words.box


HUB_ID = "Qwen/PolyMath"
LANGUAGES = tuple(REQUESTS)
LEVELS = ("low", "medium", "high", "top")
LEVEL_SIZE = 125
LEVEL_ALIASES = {"middle": "medium"}

Cell = tuple[str, str]  # a language and a level


def cell_of(question: Question) -> Cell:
    return question.extra["language"], question.extra["level"]


def spellings(level: str) -> list[str]:
    return [level, *(alias for alias, meant in LEVEL_ALIASES.items() if meant == level)]


def question_id(cell: Cell, index: int) -> str:
    return f"{cell[0]}_{cell[1]}_{index:03d}"


def read_problem(row: Row, cell: Cell, index: int) -> Question:
    return Question(
        id=question_id(cell, index),
        text=required(row, "question", lambda value: read_string(_repaired(value))),
        answer=(", ".join(required(row, "answer", lambda value: read_list(_repaired(value)))),),
        kind=BLANK,
        point_value=1.0,
        subject="math",
        extra={"language": cell[0], "level": cell[1], "idx": index},
    )


def _repaired(value: Any) -> Any:
    r"""Some published problems passed through an unescaped string, so their \frac is a form feed and "rac".

    One was copied from a web page, and has the slash that KaTeX draws over = after its formula.
    """
    return restore_backslashes(value).replace("$\ue020", "$") if isinstance(value, str) else value


def dataset_folder(dataset: str, cells: Sequence[Cell]) -> tuple[Path, str | None]:
    """A local copy, or the hub's cache of these cells' files, with its revision."""
    if (folder := Path(dataset).expanduser()).is_dir():
        return (folder / "data" if (folder / "data").is_dir() else folder), None  # as in the authors' repository
    from huggingface_hub import snapshot_download

    try:
        files = [f"{language}/{name}.parquet" for language, level in cells for name in spellings(level)]
        folder = Path(snapshot_download(dataset, repo_type="dataset", allow_patterns=files))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{dataset} is not a folder, and cannot be fetched from the hub: {reason}. "
            "Check the name and the network, or give --dataset a folder that holds <lang>/<level>.parquet."
        ) from None
    return folder, folder.name


def dataset_problems(folder: Path, cells: Sequence[Cell], fields: Sequence[str]) -> Iterator[tuple[Row, Question]]:
    """The problems of those cells that the folder has."""
    for language, level in cells:
        names = [f"{name}.{suffix}" for name in spellings(level) for suffix in ("parquet", "jsonl", "json")]
        path = next(filter(Path.is_file, (folder / language / name for name in names)), None)
        if not path:
            continue
        rows = read_rows(path, latex=False, columns=("question", "answer"), fields=fields)
        _refuse_repeats(rows)
        yield from ((row, read_problem(row, (language, level), index)) for index, row in enumerate(rows))


def _refuse_repeats(rows: Sequence[Row]) -> None:
    """Problems are known by position, but a repeated id means that a row was pasted twice."""
    places: dict[str, str] = {}
    for row in rows:
        given = row.fields.get("id", row.fields.get("idx"))
        if given is not None and (first := places.setdefault(str(given), row.place)) != row.place:
            raise InputError(f'{row.place}: duplicate id "{given}", which {first} has too. Give each its own.')
