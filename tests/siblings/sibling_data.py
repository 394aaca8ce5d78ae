"""Small datasets of our own, in the schemas of the three siblings."""

# ruff: noqa: E501 - a line for each language

import json

import openpyxl
import pyarrow
import pyarrow.parquet
from PIL import Image

# The same worked solution in every language. A model wrote them.
SOLUTIONS = {
    "en": "First we add the two numbers, because the problem asks for their sum. Then we divide the result by three, which gives the final answer.",
    "zh": "首先把这两个数相加，因为题目要求的是它们的和。然后把结果除以三，就得到了最终的答案。",
    "ar": "نجمع العددين أولا لأن المسألة تطلب مجموعهما. ثم نقسم الناتج على ثلاثة فنحصل على الإجابة النهائية.",
    "bn": "প্রথমে আমরা সংখ্যা দুটি যোগ করি, কারণ প্রশ্নে তাদের যোগফল চাওয়া হয়েছে। তারপর ফলাফলকে তিন দিয়ে ভাগ করলে চূড়ান্ত উত্তর পাওয়া যায়।",
    "de": "Zuerst addieren wir die beiden Zahlen, weil nach ihrer Summe gefragt wird. Dann teilen wir das Ergebnis durch drei und erhalten die Antwort.",
    "es": "Primero sumamos los dos números, porque el problema pide su suma. Luego dividimos el resultado entre tres y obtenemos la respuesta final.",
    "fr": "Nous additionnons d'abord les deux nombres, car l'énoncé demande leur somme. Ensuite nous divisons le résultat par trois pour obtenir la réponse.",
    "id": "Pertama kita menjumlahkan kedua bilangan, karena soal menanyakan jumlahnya. Kemudian hasilnya dibagi tiga, sehingga kita memperoleh jawaban akhir.",
    "it": "Per prima cosa sommiamo i due numeri, perché il problema chiede la loro somma. Poi dividiamo il risultato per tre e otteniamo la risposta finale.",
    "ja": "問題では和が求められているので、まず二つの数を足します。次にその結果を三で割ると、最終的な答えが得られます。",
    "ko": "문제에서 합을 묻고 있으므로 먼저 두 수를 더합니다. 그런 다음 결과를 셋으로 나누면 최종 답을 얻습니다.",
    "ms": "Mula-mula kita tambah kedua-dua nombor itu, kerana soalan meminta hasil tambahnya. Kemudian kita bahagikan dengan tiga untuk mendapat jawapan akhir.",
    "pt": "Primeiro somamos os dois números, porque o problema pede a sua soma. Depois dividimos o resultado por três e obtemos a resposta final.",
    "ru": "Сначала сложим два числа, потому что в задаче требуется их сумма. Затем разделим результат на три и получим окончательный ответ.",
    "sw": "Kwanza tunajumlisha nambari hizo mbili, kwa sababu swali linataka jumla yake. Kisha tunagawanya matokeo kwa tatu ili kupata jibu la mwisho.",
    "te": "ప్రశ్నలో మొత్తం అడిగారు కాబట్టి మొదట రెండు సంఖ్యలను కలుపుతాము. తర్వాత ఫలితాన్ని మూడుతో భాగిస్తే తుది సమాధానం వస్తుంది.",
    "th": "ก่อนอื่นเรานำจำนวนทั้งสองมาบวกกัน เพราะโจทย์ถามหาผลรวม จากนั้นนำผลลัพธ์มาหารด้วยสาม ก็จะได้คำตอบสุดท้าย",
    "vi": "Trước hết ta cộng hai số, vì đề bài yêu cầu tìm tổng của chúng. Sau đó ta chia kết quả cho ba để được đáp án cuối cùng.",
}
LEVELS = ("low", "medium", "high", "top")


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_json(path):
    return json.loads(path.read_bytes())


def write_picture(path, width):
    """Tests tell pictures apart by their width."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (width, 20), "white").save(path)
    return path


def sheet_row(folder, sheet, model):
    header, *rows = openpyxl.load_workbook(folder / "metrics" / "metrics.xlsx")[sheet].values
    return next(dict(zip(header, row, strict=True)) for row in rows if row[0] == model)


def olympiad_problem(name, answer_type, answer, **fields):
    return {
        "id": name,
        "problem": f"Problem <{name}>",
        "prompt": f"Problem <{name}>. Box the answer.",
        "figure_urls": None,
        "answer": answer,
        "answer_type": answer_type,
        "unit": None,
        "answer_sequence": None,
        "type_sequence": None,
        "test_cases": None,
        "subject": name.partition("_")[0],
        "language": "EN",
        "modality": "text-only",
        **fields,
    }


def write_olympiad(folder, problems, split="val"):
    for subject in {problem["subject"] for problem in problems}:
        own = [problem for problem in problems if problem["subject"] == subject]
        write_parquet(folder / subject / f"{split}-00000-of-00001.parquet", own)
    return folder
