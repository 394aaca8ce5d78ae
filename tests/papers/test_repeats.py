"""Which questions are one question, and which translations are faithful."""

# ruff: noqa: E501
# fmt: off
import pytest

from livek12bench.analyze.duplicates import DuplicateIndex, Signature
from livek12bench.analyze.translate.checks import faults

# A question and its key, and the same in other words.
REPEATS = [
    ("一物体从静止开始以 2 m/s² 的加速度做匀加速直线运动，求 5 s 末的速度。", "10 m/s", "某质点由静止出发沿直线运动，加速度恒为2m/s²，经过5s它的速度是多大？", "10m/s"),
    ("已知等差数列 $\\{a_n\\}$ 中 $a_1=3$，$d=4$，求 $a_{10}$。", "39", "等差数列 $\\{a_{n}\\}$ 的首项为 3，公差为 4，则它的第 10 项等于____", "$39$"),
    ("细胞进行有氧呼吸的主要场所是\nA．核糖体 B．线粒体 C．叶绿体 D．内质网", "B", "3.（2分）有氧呼吸主要在哪种细胞器中进行？\nA. 线粒体\nB. 内质网\nC. 核糖体\nD. 叶绿体", "A"),
    ("将 5.85 g NaCl 溶于水配成 500 mL 溶液，求其物质的量浓度。", "0.2 mol/L", "用 5.85 g 氯化钠固体配制 500 mL 溶液，所得溶液的浓度是多少？", "0.2 mol/L"),
    ("袋中有 3 个红球和 2 个白球，任取 2 个，求都是红球的概率。", "$\\frac{3}{10}$", "一个口袋装有红球 3 个、白球 2 个，从中随机摸出两个，两球均为红色的概率为____", "3/10"),
    ("写出实验室用大理石和稀盐酸制取二氧化碳的化学方程式。", "CaCO3+2HCl=CaCl2+H2O+CO2↑", "实验室常以稀盐酸与大理石反应来制备二氧化碳，该反应的化学方程式为____", "CaCO3 + 2HCl = CaCl2 + H2O + CO2↑"),
    ("质量为 2 kg 的物体从 20 m 高处自由下落，g 取 10 m/s²，求落地时的动能。", "400 J", "不计空气阻力，把 2 kg 的石块在离地 20 m 处由静止释放（g=10 m/s²），它着地瞬间的动能多大？", "400焦"),
    ("下列气体中，能使带火星的木条复燃的是\nA. 氮气 B. 氧气 C. 氢气 D. 二氧化碳", "B", "把带火星的木条伸入某气体，木条复燃，该气体是（ ）\nA. 氧气 B. 氦气 C. 氮气 D. 氢气", "A"),
    ("函数 $f(x)=x^2-6x+11$ 的最小值是\nA. 1 B. 2 C. 3 D. 4", "B", "求 $y=x^{2}-6x+11$ 所能取到的最小值。", "2"),
    ("A train travels 120 km in 1.5 hours. Find its average speed.", "80 km/h", "What is the average speed of a train that covers 120 km in 1.5 h?", "80 km/h"),
    ("Which organelle carries out photosynthesis?\nA. ribosome B. chloroplast C. nucleus D. vacuole", "B", "Photosynthesis takes place in the\nA. nucleus B. vacuole C. chloroplast D. ribosome", "C"),
    ("圆锥的底面半径为 3，高为 4，求它的侧面积。", "$15\\pi$", "若一个圆锥高 4，底面圆的半径是 3，那么其侧面展开图的面积等于____", "15π"),
]
# Much the same words, and another question.
OTHERS = [
    (REPEATS[0][0], "10 m/s", REPEATS[0][0].replace("5 s", "7 s"), "14 m/s"),
    (REPEATS[0][0], "10 m/s", REPEATS[0][0].replace("末的速度", "内的位移"), "25 m"),
    (REPEATS[2][0], "B", REPEATS[2][0].replace("有氧呼吸", "光合作用"), "C"),
    (REPEATS[8][0], "B", "方程 $2^x=4$ 的解是\nA. 1 B. 2 C. 3 D. 4", "B"),
    (REPEATS[11][0], "$15\\pi$", REPEATS[11][0].replace("侧面积", "体积"), "$12\\pi$"),
    ("如图，求 $x$。", "3", "如图，求 $x$。", "5"),
    ("下列说法正确的是\nA. 甲醇有毒 B. 铁是非金属 C. 水是单质 D. 氧气可燃", "A", "下列说法正确的是\nA. 光沿直线传播 B. 声音在真空中传播 C. 力是标量 D. 功是矢量", "A"),
]


@pytest.mark.parametrize(("pair", "repeats"), [(pair, pair in REPEATS) for pair in REPEATS + OTHERS])
def test_repeats(pair, repeats):
    index = DuplicateIndex()
    index.add(Signature("first", pair[0], [pair[1]]))
    assert bool(index.originals(Signature("second", pair[2], [pair[3]]))) == repeats


SOURCE = "5月，点A处有2个电荷，$q=-3\\times10^{-6}$ C，温度为-4 ℃，CO<sub>2</sub>有1.5万升，则____\n![](f.png)\nA．$x>1$ B．2 kg C．3 kg D．不变"
ENGLISH = "In May there are two charges at point A. $q = -3\\times 10^{-6}$ C, it is -4 °C, and there are 15,000 litres of CO<sub>2</sub>. Then ____\n![](f.png)\nA. $x>1$ B. 2 kg C. 3 kg D. No change"


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("", "", None),
        ("{-6}", "{6}", "formula"),
        ("x>1", "x<1", "in option A, a formula"),
        ("-4", "4", "number"),
        ("15,000", "1,500", "number"),
        ("2 kg C. 3 kg", "3 kg C. 2 kg", "in option B, a number"),
        ("2 kg", "2 g", "unit"),
        ("<sub>2</sub>", "2", "index"),
        (" D. No change", "", "options A, B, C, D"),
        ("![](f.png)", "", "figure"),
        ("____", "", "blank"),
        ("No change", "不变", "Chinese"),
        ("No change", "No change. The answer is B", "gives an answer"),
    ],
)
def test_a_translation_is_checked(old, new, fault):
    found = faults(SOURCE, ENGLISH.replace(old, new), is_question=True)
    assert fault in " ".join(found) if fault else not found
