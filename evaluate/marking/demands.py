"""What a question's wording asks of its answer, beyond the value."""

import re
from dataclasses import dataclass

from ..questions.record import BLANK, OPEN, PROOF, UNKNOWN, Question
from .markup import plain, squeeze
from .parts import key_parts, sub_questions
from .verdict import Context


def _wording(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_WORKING = _wording(
    r"证明|求证|试证|理由|推导|论证|解释|简述|作图|画出|作出|绘制|(?:写出|给出).{0,6}过程"
    r"|\b(?:prove|proof|show that|justify|explain|derive|sketch|draw (?:a|an|the)|give (?:a |the |your )?reasons?"
    r"|show (?:all )?(?:your|the) (?:work|steps))"
)
_FORM = _wording(
    r"因式|化简|最简|展开(?!式)|标准方程|一般式|一般方程"
    r"|[斜点]截式|点斜式|顶点式|参数方程|极坐标方程|科学[记计]数法|弧度[制表数]|角度制|分数表示"
    r"|小数表示|[用以].{0,4}(?:区间|集合|分数|小数|百分数)|列举法|描述法|有理化"
    r"|\b(?:factori[sz]e|factor(?= [$\\(\dx]|:| the| completely)|simplif|simplest|lowest terms|expand\b|rationali[sz]e"
    r"|(?:standard|general|vertex|intercept|slope|polar) (?:form|equation)|(?:scientific|interval|set) notation"
    r"|in (?:radians|degrees)|as a (?:fraction|decimal|percent))"
)
_PRECISION = _wording(
    r"有效数字|保留|精确到|位小数|读数|示数|估[计算读]|约为|约是|大约|约等于|近似"
    r"|\b(?:significant|decimal places?|nearest|round|reading|reads\b|approximate|estimate|accurate to"
    r"|about how|roughly)"
)
_ANY_EXAMPLE = _wording(
    r"不唯一|不惟一|(?:[写给举填].{0,21}|写出[^。？?]{0,200})一[个种条组例]"
    r"|一[个种条组].{0,8}即可|任[写选填意]一|可以[是为]|可能[是为的]|合理即可|均可|均给分"
    r"|\b(?:not unique|answers? (?:may|can|will) vary"
    r"|(?:write|give|name|find|state)(?: down| out)? (?:one|any|an example|an? )"
    r"|any one|one (?:possible|such)|a possible|(?:can|could) be\b)"
)
_RANGE = _wording(r"范围|解集|区间|定义域|值域|集合|不等式|\b(?:range|interval|domain|solution set|inequality)")
_POINT = _wording(r"坐标(?![系轴原])|\bcoordinates\b")
_MONOTONIC = _wording(r"[增减调]区间|\bintervals?\b.{0,40}(?:creas|monoton)|(?:creasing|monotonic\w*) intervals?")
_EQUATION = _wording(r"[的线圆]方程|方程[为是]|对称轴|准线|渐近线|\b(?:equations? of|axis of|directrix|asymptote)")
_ROOTS = _wording(
    r"解方程|的[解根]|零点|所有|可能|\b(?:solve|roots|solutions|zeros|all|values of \W*[a-z]\W*(?:$|for|such))"
)
_IN_ORDER = _wording(r"分别|依次|方程组|\b(?:respectively|system|simultaneous)")
_BLANK = re.compile(r"(?:\\?_){3,}|\\underline\{(?:\\q?quad|\\hspace\{[^{}]*\}|[\\ ~;,])*\}|▲")
_UNIT = re.compile(r"(?:× ?10\^\{-?\d+\} ?)?(?:[%°A-Za-zμΩ/·]|\^\{-?\d\}| (?=[·/])|(?<=[·/]) )*")


@dataclass(frozen=True)
class Demands:
    context: Context
    form: bool  # an equal value in another form may be wrong
    open_ended_key: bool  # a different value may be right
    blank_units: tuple[str, ...]  # what is printed after each blank
    ending: str  # the question's last words, without spaces

    def asks_for(self, name: str) -> bool:
        """Whether the question ends by asking for this expression, as in "then a + b = ____"."""
        asked = (
            rf"(?:(?<![A-Za-z\d+\-^/·×}}])|(?<=ind)|(?<=of)|(?<=hen)){re.escape(name)}(?:[=为是]?_*\??|的值[为是]?_*)$"
        )
        return len(name) > 1 and re.search(asked, self.ending) is not None


def read_demands(question: Question) -> Demands:
    text = question.text
    after_blanks = [plain(text[blank.end() : blank.end() + 80]) for blank in _BLANK.finditer(text)]
    context = Context(
        subject=question.subject,
        wants_working_out=True,
        wants_precision=bool(_PRECISION.search(text)),
        wants_range=bool(_RANGE.search(text)) and not _POINT.search(text),
        wants_equation=bool(_EQUATION.search(text)),
        lists_roots=len(after_blanks) < 2 and bool(_ROOTS.search(text)) and not _IN_ORDER.search(text),
    )
    is_example = _ANY_EXAMPLE.search(text) or re.search("不唯一|not unique", question.solution)
    is_scaled = any(after.startswith(("万", "亿")) for after in after_blanks)
    return Demands(
        context,
        form=bool(_FORM.search(text)),
        # Either kind of bracket is accepted on an interval of increase.
        open_ended_key=bool(is_example or is_scaled or _MONOTONIC.search(text)),
        blank_units=tuple(_unit(after) for after in after_blanks),
        ending=squeeze(plain(_BLANK.sub("_", text)[-120:])),
    )


def _unit(after_blank: str) -> str:
    unit = _UNIT.match(re.sub("^度", "°", after_blank))
    return unit[0] if unit else ""


def why_only_a_panel(question: Question) -> str | None:
    """Why no final value can settle this question, whatever the reply."""
    if question.kind == PROOF:
        return "a proof"
    if question.kind == UNKNOWN:
        return "the question's type is unknown"
    if not any(part.strip() for part in question.answer):
        return "the key is empty"
    if question.kind != BLANK and _WORKING.search(question.text):
        return "the working earns the marks"
    if question.kind == OPEN and len(sub_questions(question.text)) > len(key_parts(question)):
        return "the key has fewer parts than the question"
    return None
