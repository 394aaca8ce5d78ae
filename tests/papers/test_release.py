"""`translate` and `release`, from checked papers to a split that is run."""

import json
import re

import pytest
from loopback import Say
from PIL import Image

ENGLISH = {
    "小车以 2 m/s 匀速行驶 3 s，位移是": "A cart moves at 2 m/s for 3 s. Its displacement is",
    "如图，斜面上的木块受到几个力的作用？": "How many forces act on the block on the slope in the figure?",
    "已知函数 $f(x)=x^2-4x$，求它的最小值。": "Find the least value of $f(x)=x^2-4x$.",
    "配方得 $(x-2)^2-4$。": "Completing the square gives $(x-2)^2-4$.",
    "三个": "three",
}
CART, BLOCK, LEAST, SQUARE, THREE = ENGLISH
OPTIONS = "\nA. 1 m B. 5 m C. 6 m D. 9 m"


def question(name, text, answer, subject="physics", **others):
    return {"id": name, "subject": subject, "分值": 4, "题目": text, "答案": answer, "flags": [], **others}


def save(cli, name, questions):
    (cli.folder / "parsed").mkdir(exist_ok=True)
    (cli.folder / "parsed" / name).write_text(json.dumps(questions, ensure_ascii=False), encoding="utf-8")


def load(cli, name):
    return json.loads((cli.folder / "parsed" / name).read_text(encoding="utf-8"))


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def faithful(asked):
    return re.sub("|".join(map(re.escape, ENGLISH)), lambda found: ENGLISH[found[0]], asked.parts[-1]["text"])


def splits(cli, folder="set"):
    import datasets

    return datasets.load_dataset(str(cli.folder / folder), cache_dir=str(cli.folder / "hf"))


@pytest.fixture
def paper(cli):
    questions = [
        question("cart", CART + OPTIONS, ["C"], 题型="选择题"),
        question("block", BLOCK, [THREE], 图像=["slope.png"], subset=["complex_layout"]),
        question("least", LEAST, ["-4"], "math", 解答=SQUARE),
    ]
    save(cli, "mock.json", questions)
    Image.new("RGB", (30, 20), "blue").save(cli.folder / "parsed/slope.png")
    return questions


def test_from_papers_to_a_split_that_is_run(cli, server, paper):
    def translate(*flags, **options):
        return cli("translate", "parsed", "--to", "en", "--model", "m", "--base-url", server.url, *flags, **options)

    def careless(asked):
        """Fails on the block, mends the cart when told, and always spoils the formula."""
        if BLOCK in asked.text:
            return Say(status=500)
        reply = faithful(asked).replace("x^2-4x", "x^2+4x")
        return reply if "in option B, a number" in asked.text else reply.replace("5 m C. 6 m", "6 m C. 5 m")

    server.script = careless
    assert "missing 1: block" in translate("--retries", "0", status=1).out
    cart, least = load(cli, "mock.en.json")
    assert (cart["question"], cart["answer"], cart["flags"]) == (ENGLISH[CART] + OPTIONS, ["C"], [])
    assert least["flags"] == ["translation: question: a formula is missing or changed: $f(x)=x^2-4x$"]
    assert len(server.take()) == 5

    server.script = faithful
    save(cli, "mock.en.json", [cart | {"question": f"Edited. {cart['question']}"}, least])
    translate()
    assert [BLOCK in asked.text for asked in server.take()] == [True]
    translations = load(cli, "mock.en.json")
    assert translations[0]["question"].startswith("Edited.") and translations[1]["answer"] == ["three"]

    released = cli("release", "parsed", "--set", "2701", "--output", "set")
    assert "least: it is flagged: translation" in released.out
    save(cli, "mock.en.json", [*translations[:2], least | {"question": ENGLISH[LEAST], "flags": []}])
    cli("release", "parsed", "--set", "2701", "--output", "set")
    dataset = splits(cli)
    ends = ["2701_physics_0001", "2701_physics_0002", "2701_math_0001"]
    assert {name: list(split["id"]) for name, split in dataset.items()} == {
        f"{language}_2701": [f"{language}_{end}" for end in ends] for language in ("zh", "en")
    }
    block = dataset["en_2701"][1]
    assert (block["question"], block["subset"], block["images"][0].size) == (
        ENGLISH[BLOCK],
        ["complex_layout"],
        (30, 20),
    )

    server.script = lambda asked: r"\boxed{C}"
    cli("solve", "--dataset", "set", "--split", "zh_2701", "--model", "student", "--base-url", server.url)
    assert sorted(len(asked.images) for asked in server.take()) == [0, 0, 1]


def test_what_is_held_back_and_what_never_changes(cli, paper):
    cli("release", "parsed", "--set", "2701", "--output", "set")
    card = cli.folder / "set/README.md"
    card.write_text(card.read_text().replace("---\n", "---\nlicense: mit\n", 1) + "\nOur own words.\n")
    new = question("new", "一根绳长 7 m，剪去 4 m 后还剩多长？", ["3 m"])
    save(cli, "mock.json", [new, paper[1], paper[0] | {"题目": CART.replace("位移", "位移大小") + OPTIONS}])
    assert "same id: zh_2701_physics_0001" in cli("release", "parsed", "--set", "2701", "--output", "set").out

    save(
        cli,
        "second.json",
        [paper[1] | {"解答": "另一份解答"}, question("ice", "冰的熔点是多少？", ["0 ℃"], "chemistry")],
    )
    assert "block: it repeats" in cli("release", "parsed/second.json", "--set", "2701", "--output", "set").out

    reworded = "某小车做匀速直线运动，速度为 2 m/s，行驶 3 s 后其位移为\nA. 6 m B. 9 m C. 1 m D. 5 m"
    pointless = "missing_points: no points are stated for 7, which will be marked out of 10"
    later = [
        question("reworded", reworded, ["A"]),
        question("other_numbers", CART.replace("3 s", "4.5 s") + OPTIONS, ["D"], flags=[pointless]),
        question("flagged", "水的化学式是什么？", ["H2O"], flags=["key_conflict: two keys"]),
        question("keyless", "盐的化学式是什么？", []),
        question("lost", "图中是什么仪器？", ["天平"], 图像=["gone.png"]),
        question("subjectless", "光年是什么的单位？", ["长度"], ""),
        question("named", "声音在空气中的速度约是多少？", ["340 m/s"], 题号="7"),
    ]
    save(cli, "later.json", later)
    for where in (("--output", "other", "--against", "set"), ("--output", "set")):
        out = cli("release", "parsed/later.json", "--set", "2702", *where).out
        assert re.findall(r"(?m)^  (\w+):", out) == ["reworded", "flagged", "keyless", "lost", "subjectless", "named"]
        assert "repeats zh_2701_physics_0001" in out
    dataset = splits(cli)
    assert [(row["id"][8:], row["question"][:3]) for row in dataset["zh_2701"]] == [
        ("physics_0001", "小车以"),
        ("physics_0002", "如图，"),
        ("math_0001", "已知函"),
        ("physics_0003", "一根绳"),
        ("chemistry_0001", "冰的熔"),
    ]
    assert "位移大小" in dataset["zh_2701"][0]["question"] and list(dataset["zh_2702"]["id"]) == [
        "zh_2702_physics_0001"
    ]
    assert "license: mit" in card.read_text() and "Our own words." in card.read_text()


def test_a_clone_keeps_its_schema_and_a_failure_leaves_it_alone(cli, paper):
    from datasets import Dataset, Features, List, Value
    from datasets import Image as Picture

    text = Value("string")
    features = {"id": text, "question": text, "answer": List(text), "point_value": Value("int64"), "source": text}
    features = Features(features | {"images": List(Picture()), "complex_layout": Value("bool")})
    row = {"id": "zh_2603_math_0001", "question": LEAST, "answer": ["-4"], "point_value": 5, "source": "a"}
    clone = Dataset.from_list([row | {"images": [], "complex_layout": False}], features)
    clone.to_parquet(cli.folder / "set/data/zh_2603-00000-of-00001.parquet")
    header = "configs:\n- config_name: default\n  data_files:\n  - {split: zh_2603, path: data/zh_2603-*}\n"
    sizes = "dataset_info:\n  splits:\n  - {name: zh_2603, num_bytes: 99, num_examples: 1}\n"
    (cli.folder / "set/README.md").write_text(f"---\n{header}{sizes}---\n")
    before = files(cli.folder / "set")
    full_disk = (
        "import pathlib\nreplace = pathlib.Path.replace\n"
        "def fail(path, to):\n if to.name == 'README.md': raise OSError(28, 'No space left')\n"
        " return replace(path, to)\n"
        "pathlib.Path.replace = fail"
    )
    cli("release", "parsed", "--set", "2701", "--output", "set", before=full_disk, status=1)
    assert files(cli.folder / "set") == before
    assert "least: it repeats zh_2603_math_0001" in cli("release", "parsed", "--set", "2701", "--output", "set").out
    added = splits(cli)["zh_2701"]
    assert added.features == features and list(added["complex_layout"]) == [False, True]


def test_what_a_grade_needs_comes_through_translation_into_a_dataset_that_had_no_columns_for_it(cli, server, paper):
    from datasets import Dataset

    old = Dataset.from_list(
        [{"id": "zh_2603_math_0001", "question": "一加一是几？", "answer": ["2"], "point_value": 5.0}]
    )
    old.to_parquet(cli.folder / "set/data/zh_2603-00000-of-00001.parquet")
    of_paper = {"paper": "mock", "date": "2026-12", "paper_total": 8, "paper_questions": 2}
    elective = {"optional_group": "1-2", "optional_choice": "3-3", "points_assumed": True, "partial_points": 2}
    scheme = [{"part": "(1)", "points": 3, "criterion": SQUARE}, {"points": 1, "criterion": "$-4$"}]
    cart, least = paper[0] | of_paper | elective, paper[2] | of_paper | {"题号": "2", "marking_scheme": scheme}
    server.script = faithful

    def translate_and_release(*questions):
        save(cli, "mock.json", questions)
        held = cli("release", "parsed", "--set", "2701", "--output", "set", "--dry-run").out
        cli("translate", "parsed", "--model", "m", "--base-url", server.url)
        cli("release", "parsed", "--set", "2701", "--output", "set")
        return held, [asked.parts[-1]["text"] for asked in server.take()]

    translate_and_release(cart | {"flags": ["damaged_formula: flat"]}, least)
    assert load(cli, "mock.en.json")[0]["flags"] == ["damaged_formula: flat (in the original)"]
    scheme[1]["criterion"] = THREE
    held, asked = translate_and_release(cart, least)
    assert "present marking scheme" in held and len(asked) == 1 and LEAST not in asked[0]
    dataset = splits(cli)
    for language, words in (("zh", [SQUARE, THREE]), ("en", [ENGLISH[SQUARE], "three"])):
        released_least, released_cart = dataset[f"{language}_2701"]
        assert {name: released_cart[name] for name in of_paper | elective} == of_paper | elective
        assert [(step["points"], step["criterion"]) for step in released_least["marking_scheme"]] == [
            (3, words[0]),
            (1, words[1]),
        ]
        assert released_least["number"] == "2"
    assert (dataset["zh_2603"][0]["question"], dataset["zh_2603"][0]["paper"]) == ("一加一是几？", None)
