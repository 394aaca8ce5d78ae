"""No silent error: what the rules get wrong, or cannot know, is mended or flagged on its question."""

import random

import pytest
from mock_papers import HEAD, OPTIONS, choices, codes, flagged, keys, read, stem

from livek12bench.analyze.rules.parser import is_answers_only, mismatch, parse
from livek12bench.analyze.rules.pieces import normalise

PARTS = "1.（6分）把铁钉放入硫酸铜溶液。\n(1)析出的金属是____。\n(2)反应类型是____。\n(3)溶液变为____色。\n"


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("> **1 2．**⽔和⻥", "12．水和鱼"),
        ("【 答 案 】 А", "【答案】 A"),
        ("9．B 1 0．A 1 1．C", "9．B 10．A 11．C"),
        (r"\(2\) H~2~O \> 10^-3^ [铜]{.underline}\_\_", "(2) H<sub>2</sub>O > 10<sup>-3</sup> <u>铜</u>__"),
        ('![](a.png){width="2in"}不正确 ．．．的是学科.网', "![](a.png)不正确的是"),
        ("7．（除标注外，每空2分，共10分）铜（写符号不给分）", "7．（10分）铜"),
        *((same, same) for same in ("第1~5题，第6~8题", r"x^2+y^2 = 2**n, $a\_b \> c$", "铜（答案合理即给分）")),
        *((same, same) for same in ("已知a<b，c>d", "a<b>c", "> 0.5 mol", ">", "共三题（答对得2分，不答不得分）")),
        *((same, same) for same in ("（所得分子只有一种）", "三、填空题（每空2分）", r"\(x\)+1")),
    ],
)
def test_normalising(typed, normal):
    assert normalise([typed]) == [normal]


@pytest.mark.parametrize("seed", range(24))
def test_lists_in_solutions_take_no_questions_place(seed):
    dice = random.Random(seed)
    letters = dice.choices("ABCD", k=6)
    dot, list_dot = dice.choice("．、"), dice.choice("．、")

    def solution(key):
        items = "".join(f"{item}{list_dot}第{item}条道理说的是这样一回事。\n" for item in range(1, dice.randint(1, 9)))
        return f"【分析】{dice.choice(['', chr(10)])}{items}【详解】如此。\n故选：{key}。\n"

    stems = [f"{number}{dot}{stem(number)}\n" for number in range(1, 7)]
    solved = "".join(text + solution(key) for text, key in zip(stems, letters, strict=True))
    bare = "".join(f"{number}{dot}{solution(key)}" for number, key in enumerate(letters, 1))
    for body in (solved, f"{''.join(stems)}参考答案\n{solved}", f"{''.join(stems)}{bare}"):
        parsed = read(HEAD + body)
        assert keys(parsed) == letters and set(flagged(parsed)) <= {"6"}  # whose item 7 could be a question
        assert [draft.text for draft in parsed.questions] == [stem(number) for number in range(1, 7)]


def test_answers_after_each_section_and_a_question_that_is_printed_twice():
    second = f"二、多选题（每小题5分）\n{choices([3, 4])}答案：3.AB 4.CD\n详解\n{choices([1], '【答案】A')}"
    parsed = read(f"{HEAD}{choices([1, 2])}答案：1.A 2.B\n{second}")
    assert (keys(parsed), flagged(parsed)) == (["A", "B", "AB", "CD"], {})


@pytest.mark.parametrize(
    ("answer", "expected", "flags"),
    [
        ("(1)铜 (2)置换 (3)浅绿", "铜|置换|浅绿", []),
        ("铜；置换；浅绿", "铜|置换|浅绿", []),
        ("(1)铜；(2)；(3)浅绿", "(1)铜；(2)；(3)浅绿", ["incomplete_key"]),
        ("因为铁比铜活泼而析出铜", "因为铁比铜活泼而析出铜", ["incomplete_key"]),
        ("(1)铜 (2)![](a.png)反应 (3)浅绿", "铜|反应|浅绿", ["unreadable_key"]),
        ("(1)； (2)； (3)", "", ["missing_key", "unreadable_key"]),
        ("(1)铜 (2)置换 (3)浅绿\n请考生注意", "铜|置换|浅绿\n请考生注意", ["unreadable_key"]),
        ("(1)铜 (2)置换 (3)\uf0b7绿", "铜|置换|\uf0b7绿", ["damaged_key"]),
    ],
)
def test_a_key_that_cannot_be_trusted(answer, expected, flags):
    parsed = read(f"{PARTS}【答案】{answer}")
    assert (keys(parsed), codes(parsed.questions[0].flags)) == ([expected], flags)


def test_a_converters_warnings_reach_the_question_or_key_that_they_touch():
    lines = f"{PARTS}【答案】(1)铜 (2)置换 (3)浅绿\n【解析】铁更活泼。".split("\n")
    found = {line: codes(parse(lines, warnings={line: "flat"}).questions[0].flags) for line in (2, 5, 6)}
    assert found == {2: ["damaged_formula"], 5: ["damaged_key"], 6: []}


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (f"1. 已知![formula](a.png)，则（ ）\n{OPTIONS}\n【答案】A", {"1": ["formula_picture"]}),
        (f"1. 甲数是（ ）\n{OPTIONS} <mark>最大</mark>\n【答案】A", {"1": ["key_in_question"]}),
        (f"1. 甲数是多少？ Ans = 2\n{OPTIONS}\n【答案】B", {"1": ["key_in_question"]}),
        (choices([1], "【解析】故选A。如此，故选B。"), {"1": ["key_conflict", "missing_key"]}),
        ("1.（5分）甲数的值是____。\n【解析】如此。\n乙数的值是____。\n【答案】3", {"1": ["merged_questions"]}),
        (choices([1], "【答案】A\nC"), {"1": ["missing_key"]}),
        (choices([1], "【答案】A或C"), {"1": ["missing_key"]}),
        (choices([1, 2]) + "参考答案\nA\n见图", {"1": ["missing_key"], "2": ["missing_key"]}),
        (choices([1, 3], "【答案】A"), {"1": ["merged_questions"], "3": ["gap"]}),
        (choices([1], "【答案】A") + "1.（5分）求这个数的平方根是多少。", {"1": ["merged_questions"]}),
        (
            choices([1, 2], "【答案】A") + "1. A\n2. A\n" + choices([3], "【答案】A"),
            {name: ["merged_questions"] for name in "12"},
        ),
    ],
)
def test_what_is_left_in_or_runs_together_is_flagged(text, flags):
    assert flagged(read(HEAD + text)) == flags


def test_a_repeat_in_other_dress_is_no_second_paper():
    texts = [
        "小车沿斜面匀速下滑，它所受的摩擦力",
        "两个电阻并联后接入电路，干路中的电流",
        "一束光从空气射入水中，它的折射角",
    ]
    sides = [
        "".join(f"{n}. {source}{text}是（ ）\n{OPTIONS}\n" for n, text in enumerate(texts, 1))
        for source in ("江苏卷：", "")
    ]
    assert keys(read(f"{HEAD}{sides[0]}答案\n1-3 ABC\n单项选择题\n{sides[1]}")) == list("ABC")


def test_answers_that_count_from_another_number_are_matched_by_order_and_flagged():
    parsed = read(f"{HEAD}{choices([14, 15, 16])}参考答案\n1.A 2.B 3.C")
    assert (keys(parsed), list(flagged(parsed).values())) == (list("ABC"), [["numbering"]] * 3)


def test_sections_named_after_themes_share_their_passage_and_count_from_one():
    themes = ["一 光学实验", "二 量子百年", "三 再生制动"]
    paper = "".join(
        f"{theme}\n这里说的是{theme[2:]}。\n1. {stem(at)}\n2. {stem(at + 5)}\n" for at, theme in enumerate(themes)
    )
    answers = "".join(f"{theme}\n1.{first} 2.D\n" for theme, first in zip(themes, "ABC", strict=True))
    parsed = read(f"# 物理试卷\n{paper}参考答案\n{answers}")
    assert (keys(parsed), flagged(parsed)) == (list("ADBDCD"), {})
    assert [draft.text[5:7] for draft in parsed.questions] == ["光学", "光学", "量子", "量子", "再生", "再生"]


def test_questions_between_a_merged_one_and_the_missing_number_are_in_doubt():
    paper = f"{choices([1])}乙数的值是\n{OPTIONS}\n" + "".join(f"{n}. 第{n}个数的值是____。\n" for n in range(2, 9))
    answers = "".join(f"{n}. 得{n}\n" for n in range(2, 10))
    parsed = read(f"{HEAD}{paper}参考答案\n1. A\n{answers}")
    assert set(flagged(parsed)) == set("12345678")


def test_an_essay_on_the_paper_is_no_part_of_its_last_solution():
    parsed = read(HEAD + choices([1, 2, 3], "【解析】故选A。") + "试题评析\n1．稳中求进。\n2．注重基础。")
    assert [draft.solution for draft in parsed.questions] == ["故选A。"] * 3


def test_the_answer_to_a_sections_lost_last_question_does_not_stray_into_the_next():
    second = "二、填空题（每小题5分）\n1. 乙数的值是____。\n"
    parsed = read(f"{HEAD}{choices([1, 2])}{second}参考答案\n一、选择题\n1.A 2.B 3.C")
    assert (keys(parsed), flagged(parsed)) == (["A", "B", ""], {"一 2": ["merged_questions"], "二 1": ["missing_key"]})


def test_choices_with_bare_numbers_and_letters():
    paper = "".join(f"{n} Which enzyme is number {n}?\nA lipase\nB pepsin\nC amylase\nD urease\n" for n in (1, 2, 3))
    parsed = read(f"Biology\n{paper}Mark Scheme\nQuestion Answer Marks\n1 A 1\n2 C 1\n3 B 1")
    assert (keys(parsed), flagged(parsed)) == (list("ACB"), {})


def test_a_conclusion_that_a_line_break_cuts_is_read_whole():
    assert keys(read("# 物理试卷\n" + choices([1], "【解析】如此，故\n选A\nC。"))) == ["AC"]


def test_a_passage_that_names_no_numbers_goes_to_the_questions_that_are_answered_together():
    passage = "阅读下列材料，完成下面小题。\n甲乙两数之和是五。\n"
    questions = f"{choices([1], '【答案】A')}{passage}{choices([2, 3])}"
    parsed = read(f"{HEAD}{questions}【答案】2. B 3. C\n{choices([4], '【答案】D')}")
    assert (keys(parsed), flagged(parsed)) == (list("ABCD"), {})
    assert ["之和" in draft.text for draft in parsed.questions] == [False, True, True, False]
    assert "unplaced_text" in flagged(read(HEAD + questions))["3"]


def test_each_question_of_a_combined_paper_has_its_subject_or_a_flag():
    stems = ["细胞中的酶", "下列说法", "基因与性状", "下列说法", "溶液中的离子", "小球的速度", "[生物——选修1]果酒"]
    text = "".join(f"{number}. {words}，正确的是\n{OPTIONS}\n【答案】A\n" for number, words in enumerate(stems, 1))
    parsed = read(f"# 理科综合试卷\n{text}")
    assert [draft.subject[:3] for draft in parsed.questions] == ["bio", "bio", "bio", "", "che", "phy", "bio"]
    assert flagged(parsed) == {"4": ["missing_subject"]}
    assert {draft.subject for draft in read(f"# 理科综合 化学部分\n{text}").questions} == {"chemistry"}


def test_answers_in_a_file_of_their_own_are_checked_by_content():
    def misfit(paper, answers):
        return mismatch(paper, answers, parse([*paper, *answers], answers_at=len(paper) + 1))

    paper = (HEAD + choices([1, 2, 3, 4])).split("\n")
    fitting = ["数学答案\n1-4 ABCD", "1.A\n2.B\n3.C\n4.D", "评分说明：\n1.只给整数分。\n一、选择题\n1-4 ABCD"]
    unfit = ["物理答案\n1-4 ABCD", "答案\n1-8 ABCDABCD", "答案\n7.A 8.B", "答案\n1. 铜\n2. 铁\n3. 5 m\n4. 氧气"]
    assert all(is_answers_only(text.split("\n")) for text in fitting + unfit)
    assert [bool(misfit(paper, text.split("\n"))) for text in fitting + unfit] == [False] * 3 + [True] * 4
    edition = f"参考答案与试题解析\n{choices([1, 2, 3, 4], '【答案】A')}".split("\n")
    assert not is_answers_only(paper) and not is_answers_only(edition) and not misfit(paper, edition)


@pytest.mark.parametrize("seed", range(40))
def test_a_list_of_keys_may_wrap_anywhere(seed):
    dice = random.Random(seed)
    listed = dice.choices(["KNO₃", "2", "3.5", "$x=1$", "12", "氧气", "0.25", "-1", "(1, 2)", "8", "1/2"], k=9)
    dot, gap = dice.choice([". ", "．", "、"]), dice.choice([" ", "   ", "； "])
    paper = "".join(f"{number}. {stem(number).partition('（')[0]}____。\n" for number in range(1, 10))
    answers = "".join(
        f"{number}{dot}{dice.choice(['', '', chr(10)])}{key}{dice.choice([gap, gap, chr(10)])}"
        for number, key in enumerate(listed, 1)
    )
    parsed = read(f"# 化学试卷\n一、填空题（每小题2分）\n{paper}参考答案\n{answers}")
    assert (keys(parsed), flagged(parsed), parsed.flags) == (listed, {}, [])


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        ("【解析】(1)因为 a=b，所以相等。\n(2)由(1)得 c=2。", []),
        ("【答案】(1)证明见解析 (2)2\n【解析】(1)因为 a=b，所以相等。", []),
        ("【解析】(1)因为 a=b，所以相等。", ["incomplete_key"]),
        ("【答案】(1)证明见解析 (2)2", ["incomplete_key"]),
        ("【解析】略", ["missing_key"]),
        ("【解析】相似三角形的判定", ["missing_key"]),
        ("【答案】(1)$\\frac{1}{2$ (2)2", ["damaged_key"]),
    ],
)
def test_a_solution_serves_as_the_key_only_if_it_works_every_part(answer, flags):
    parsed = read(f"# 数学试卷\n1.（9分）已知三角形。\n(1)求证两边相等；\n(2)求第三边。\n{answer}")
    assert (codes(parsed.questions[0].flags), parsed.flags) == (flags, [])


def test_the_steps_of_an_experiment_need_no_key():
    paper = "1.（6分）测量小车的速度。\n(1)调平导轨；\n(2)读数为____；\n(3)重复五次；\n(4)速度为____。\n"
    parsed = read(f"# 物理试卷\n{paper}【答案】(2)0.5 (4)2.0")
    assert (keys(parsed), flagged(parsed)) == (["0.5|2.0"], {})


def test_a_key_is_read_from_the_blank_of_a_repeat():
    paper = "# 数学试卷\n一、填空题（每小题4分）\n1．函数 y=x 在正半轴上的值域是{}．\n"
    parsed = read(paper.format("____") + "参考答案\n" + paper.format("　y≥0　")[7:] + "【解答】解：由题意得 y≥0．")
    assert (keys(parsed), flagged(parsed)) == (["y≥0"], {})


def test_a_figure_that_is_anchored_before_a_number_belongs_to_that_question():
    parsed = read(f"{HEAD}{choices([1], '【答案】A')}![](b.png){choices([2], '【答案】B')}")
    assert [(draft.images, draft.solution_images) for draft in parsed.questions] == [([], []), (["b.png"], [])]


@pytest.mark.parametrize("seed", range(30))
def test_one_label_gives_the_keys_to_all_the_questions_of_a_theme(seed):
    dice = random.Random(seed)
    restarts, at_end, has_solutions = (dice.random() < 0.5 for _ in range(3))
    paper, answers, expected, number = "# 化学试卷\n", "参考答案\n", [], 0
    for theme in ("一、氟及其化合物", "二、粗盐水的精制", "三、铝的冶炼"):
        paper += f"{theme}\n{theme[2:]}在工业上十分重要。\n"
        number, listed, solutions = number * (not restarts), "【答案】" + dice.choice(["", "\n"]), "【解析】\n"
        for key in dice.choices(["A", "C", "KNO₃", "2", "3.5", "$x=1$", "使平衡正向移动"], k=dice.randint(3, 6)):
            number, expected = number + 1, [*expected, key]
            words = stem(len(expected))
            paper += f"{number}. {words if key in 'AC' else words.partition('（')[0] + '____。'}\n"
            listed += f"{number}. {key}" + dice.choice(["    ", "\n"])
            solutions += f"【{number}题详解】\n由题意可知如此。\n"
        block = f"{listed.rstrip()}\n{solutions * has_solutions}"
        paper, answers = (paper, f"{answers}{theme}\n{block}") if at_end else (paper + block, "")
    parsed = read(paper + answers)
    assert (keys(parsed), flagged(parsed)) == (expected, {})


def test_a_numbered_list_under_one_question_is_still_its_own_key():
    paper = "1.（6分）回答问题。\n1. 铁的符号是____。\n2. 铜的符号是____。\n【答案】1. Fe 2. Cu\n"
    parsed = read(f"# 化学试卷\n{paper}2.（2分）钠的符号是____。\n【答案】Na")
    assert len(parsed.questions) == 2 and "Cu" in keys(parsed)[0] and keys(parsed)[1] == "Na"


@pytest.mark.parametrize(("announced", "doubtful"), [(3, set()), (4, {"2", "4"})])
def test_a_skipped_number_is_a_misprint_only_if_the_section_is_complete(announced, doubtful):
    stems = {
        number: f"{number}. 已知第{name}个函数的图象经过原点和另一个点。\n（1）求它的零点；\n（2）求它的最大值。\n"
        for number, name in ((1, "一"), (2, "二"), (4, "三"))
    }
    solved = "【答案】（1）0 （2）5\n【小问1详解】\n解：令函数为零。\n【小问2详解】\n解：配方可得。\n"
    heading = f"数学\n一、解答题（本大题共{announced}题）\n"
    parsed = read(heading + "".join(stems.values()) + "参考答案\n" + "".join(one + solved for one in stems.values()))
    assert set(flagged(parsed)) == doubtful and not parsed.lost
    assert all("配方可得" in draft.solution for draft in parsed.questions)


@pytest.mark.parametrize("key", ["A;C;", "A；C", "A; C"])
def test_letters_between_semicolons_are_one_key(key):
    assert keys(read(f"数学\n{choices([1], f'【答案】 {key}')}")) == ["AC"]


@pytest.mark.parametrize("key", ["A;C（部分得分）", "A，C。", "A/C", "A. C."])
def test_the_first_of_several_letters_is_never_the_key(key):
    assert keys(read(f"数学\n{choices([1], f'【答案】 {key}')}")) in (["AC"], [""])


def test_a_note_before_a_number_stays_with_its_question():
    parsed = read(HEAD + "".join(f"（多选）{n}．（5分）{stem(n)}\n【答案】AB\n" for n in (1, 2)))
    assert [(draft.text, draft.points) for draft in parsed.questions] == [(f"（多选）{stem(n)}", 5) for n in (1, 2)]
    assert not flagged(parsed) and not parsed.flags


def test_parts_that_alternate_with_their_answers_are_gathered():
    parts = [
        ("求小球落地的时间。", "2 s", "由 h=gt²/2 得 t=2 s。"),
        ("求落地的速度。", "20 m/s", "由 v=gt 得 v=20 m/s。"),
    ]
    body = "".join(f"({n}) {asks}\n【答案】 {key}\n;\n【解析】 {why}\n" for n, (asks, key, why) in enumerate(parts, 1))
    parsed = read(f"物理\n1、小球从 20 m 高处落下。\n{body}")
    (draft,) = parsed.questions
    assert "".join(draft.text.split()) == "小球从20m高处落下。(1)求小球落地的时间。(2)求落地的速度。"
    assert (draft.answer, draft.flags) == (["2 s", "20 m/s"], [])
    assert draft.solution.split() == f"(1) {parts[0][2]} (2) {parts[1][2]}".split()
    unlabelled = read(f"物理\n1、小球从 20 m 高处落下。\n{body.replace('(2) ', '')}")
    assert "merged_questions" in flagged(unlabelled)["1"]


def test_the_title_above_the_answers_is_not_the_end_of_the_last_question():
    title = "初中数学自评样本\n本试卷共100分，考试时间75分钟。\n一、选择题\n"
    parsed = read(title + choices([1, 2]) + title + "【1题答案】\n【答案】A\n【2题答案】\n【答案】B")
    assert (parsed.questions[1].text, keys(parsed), parsed.flags) == (stem(2), ["A", "B"], [])


def test_a_table_of_the_paper_s_structure_holds_no_keys():
    table = (
        "| Section | Number of questions | Number to be answered |\n|---|---|---|\n| One | 2 | 2 |\n| Two | 1 | 1 |\n"
    )
    paper = f"Chemistry\n{table}{choices([1, 2])}"
    assert not is_answers_only(paper.split("\n")) and keys(read(paper)) == ["", ""]


def test_a_question_that_breaks_off_before_a_guessed_start_is_flagged():
    second = "把混合物加热一段时间。\n（1）写出仪器的名称____。\n（2）写出产物____。\n"
    paper = f"化学\n{PARTS}(4)另有一个实验，其反应为\n{second}参考答案\n1. (1)铜 (2)置换 (3)浅绿\n2. (1)烧瓶 (2)酯"
    assert "missing_text" in flagged(read(paper))["1"]


@pytest.mark.parametrize("ending", ["回答下列问题。\n", ""])
def test_a_passage_after_the_options_is_not_that_question_s(ending):
    passage = "某种电池以镁为负极，以多孔的碳管为正极，放电时能把二氧化碳转化为草酸盐。" * 3
    parsed = read(f"{HEAD}{choices([1])}{passage}\n{ending}{choices([2, 3])}参考答案\n1. A\n【答案】2. B 3. C")
    has_passage = [passage in draft.text for draft in parsed.questions]
    assert (has_passage, flagged(parsed)) == (
        ([False, True, True], {}) if ending else ([True, False, False], {"1": ["unplaced_text"]})
    )


@pytest.mark.parametrize(
    "key", ["A torch works from a battery of three volts, and draws half an ampere when on.", "______ J"]
)
def test_a_marking_guide_s_copy_of_the_question_is_no_key(key):
    asks = "A torch works from a battery of three volts, and draws half an ampere while on. Find its power."
    assert flagged(read(f"Physics\n1. {asks}\nAnswer: {key} P = VI"))["1"] in (["unreadable_key"], ["missing_key"])


def test_open_questions_of_a_paper_that_is_mostly_misread_are_flagged():
    asked = "".join(f"{n}. 求第{name}个方程的全部实数解。\n" for n, name in enumerate("一二三四五", 2))
    parsed = read(f"数学\n{choices([1], '【答案】A')}{asked}7. 求最后一个方程的解。\n【答案】3")
    assert "1" not in flagged(parsed) and flagged(parsed)["7"] == ["unreadable_key"]


def test_a_heading_may_give_its_ranges_without_the_word_for_question():
    heading = "物理\n一、选择题（本大题共4小题，每小题4分。其中1-2为单选，3-4为多选）\n"
    assert flagged(read(heading + choices([1, 2, 3, 4], "【答案】AB"))) == {n: ["key_breaks_rule"] for n in "12"}


def test_keys_that_are_written_on_a_question_s_lines_are_not_asked():
    choice = f"1. 下列各数中最小的是<u>A</u>\n{OPTIONS}\n"
    filled = (
        "2. 测量摆长。\n（1）摆球的直径为<u>20.027mm</u>。\n（2）摆长为<u>82.5cm</u>。\n【答案】（1）20.027（2）82.5"
    )
    parsed = read(f"物理\n{choice}{filled}")
    assert (keys(parsed)[0], flagged(parsed)) == ("A", {"2": ["key_in_question"]})
    assert "<u>" not in parsed.questions[0].text


def test_a_fraction_and_its_decimal_are_two_ways_to_write_a_key():
    assert keys(read("数学\n1. 这个事件的概率为____\n【答案】$\\frac{1}{2}$/0.5")) == [r"$\frac{1}{2}$ 或 0.5"]
