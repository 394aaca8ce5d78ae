"""The title and the headings of parts and sections, and what they say about the questions under them."""

import contextlib
import re
from dataclasses import dataclass, field

from livek12bench.evaluate.dates import parse_date

from .records import BLANK, CHOICE, OPEN, PROOF
from .wording import CJK

PART, SECTION, SUBSECTION, MODULE = range(4)
_ORDINALS = "一二三四五六七八九十"
_KINDS_ZH = (
    "选择|单选|多选|双选|填空|解答|计算|实验|证明|简答|综合|选考|必考"
    "|选做|必做|论述|作图|判断|探究|推断|应用|附加|问答|主观|客观|流程"
)
_KINDS_EN = (
    r"(?:multiple|single)[- ]?(?:choice|select|answer)|fill[- ]?in|free[- ]?response|short[- ]?answer|long[- ]?answer"
    r"|open[- ]?ended|structured ?question|extended[- ]?response"
)
INLINE_HEADING = re.compile(
    rf"(?<![第{_ORDINALS}、])[{_ORDINALS}]\s*[、.]\s*[{CJK}]{{0,3}}(?:{_KINDS_ZH})题"
    r"|(?<![、.\s])(?:单项|多项|不定项)选择题[:(]本"
)
_LEVELS = (
    (PART, re.compile(r"第[IⅠⅡ1l|一二三2]{1,3}(?:卷|部分)(?![至第为的和、])|本卷包括")),
    (SECTION, re.compile(rf"[{_ORDINALS}—-][、.,:]?[^,。;]{{0,10}}?(?:{_KINDS_ZH})[{CJK}]{{0,3}}题")),
    (SECTION, re.compile(rf"[{_ORDINALS}][、.](?:[{CJK}]{{0,4}}(?:{_KINDS_ZH})(?:$|[(:])|\(?本大?题共)")),
    (SECTION, re.compile(rf"(?:单项|多项|不定项|非)?(?:{_KINDS_ZH})题(?:部分)?(?:$|[(:](?:本|共|每|请|$))")),
    (SUBSECTION, re.compile(rf"\([{_ORDINALS}]\).{{0,6}}(?:{_KINDS_ZH})题|请?考生.{{0,30}}任选|请从.{{0,30}}题中任选")),
    (MODULE, re.compile(rf"[\[【(]?(?:[{CJK}]{{2}}[-—–一]*)?选修\d[^。,]{{0,24}}$")),
)
_ENGLISH = re.compile(
    rf"(?:Section|SECTION|Part|PART) (?:[A-E]|[IVX]{{1,4}}|\d|One|Two|Three)\b(?! [a-z])"
    rf"|(?:[IVX]{{1,4}}|[A-E])[.、] ?(?=(?i:{_KINDS_EN}"
    r"|(?:problem|solution|proof|calculation|essay|experiment)\w*(?: questions| solving)? ?(?:$|[(:.])))"
    rf"|(?i:(?:{_KINDS_EN})[\w -]{{0,22}}(?:$|[(:]))"
)
_ANSWERS = re.compile(
    r"(?:参考答案|答案|解析|详解|详细解答|参考解答|评分(?:标准|细则|参考|意见|建议))(?:[与及和、暨]?[^,。;:]{0,8})?[:】\])]?(?:第\d+页.*)?$"
)
_ANSWERS_EN = re.compile(
    r"(?:^|[-–—:(] ?|(?<=[a-z0-9] )(?=[A-Z]))(?i:(?:(?:suggested|model|worked|detailed) )?"
    r"(?:answers?(?: keys?)?|key|solutions?"
    r"|mark(?:ing)? (?:scheme|guide\w*)|scoring guide\w*)(?: (?:and|&|with) [a-z ]{3,22}| (?:to|for) .{3,40})?)[:)]?$"
)
_TITLE = re.compile(
    r"试[卷题]|考试|联考|高考|模拟|[检监]测|月考|期[中末]|调研|学年|届|高[一二三]|^[理文]科?[数综]|启用前"
    r"|^.{0,4}(?:数学|物理|化学|生物学?)(?:部分)?$|Exam|EXAM|Test|Paper|School"
)
INSTRUCTION = re.compile(
    r"小题|^本部分|题目?要求|目要求|符合题|选对|选错|得\d分|作答|答题|文字说明|演算步骤|计分|相对原子质量|^要求|^求的|^的\W*$|^\W*$"
    r"|(?i:marks|points|eachquestion|eachofthe|answerall|choosethe|selectthe|showyour|showall|directions|onlyone)"
)
_NUMBER = r"(\d+(?:\.\d+)?)"
_RANGE = re.compile(
    r"第?(\d{1,3})题?(?:([-~—–至到])|[、,和])第?(\d{1,3})(?:小?题|(?=[为是][单多]))|(?:第|(?<=[,;(中]))(\d{1,3})小?题"
    r"|questions?(\d{1,3})(?:[-–]|to)(\d{1,3})"
)
_EACH = re.compile(
    rf"每道?个?小?题各?{_NUMBER}分|{_NUMBER}(?:marks?|points?|pts)(?:each|perq|foreach)"
    rf"|each(?:question|item|problem)?(?:isworth|worth|carries|scores){_NUMBER}"
)
_TOTAL = re.compile(
    rf"(?:共计?|满分|总分|总计)为?{_NUMBER}分|\({_NUMBER}(?:分|marks|points)\)|total(?:of|:)?{_NUMBER}|{_NUMBER}(?:marks|points)(?:in)?total"
)
_COUNT = re.compile(r"(?:共|包括|有)(\d+)[个道]?小?题|(?<![第\d~、-])(\d+)[个道]?小题|(?<![\d–-])(\d+)questions")
_PARTIAL = re.compile(
    rf"(?:部分选对|选对但?选?不全|选不全|漏选|少选)(?:的,)?[^,;.。\d]{{0,8}}{_NUMBER}分|只选一个且正确的?,?该?小?题?[得为]{_NUMBER}分|partial[a-z]*?{_NUMBER}"
    rf"|{_NUMBER}(?:marks?|points?)(?:for|if)(?:an?)?(?:partial|incomplete)"
)
_PROPORTIONAL = re.compile("得部分分|按比例[得给]分")
_NO_PARTIAL = re.compile(r"(?:选不全|漏选|少选)[^;.。\d]{0,12}不[得给]分|nopartialcredit")
_BY_COUNT = re.compile(rf"选对([1-4一二两三四])[个项]的?[得给]{_NUMBER}分")
_PENALTY = re.compile(rf"选错[1一][个项]扣{_NUMBER}分")
_SEVERAL = re.compile(
    r"多项|多个|多选题|双选|不定项|两[个项]|至少有|一[个项]或|morethanone|oneormore|multiple-?(?:select|answer)|allthatapply"
)
_ONE = re.compile(r"只有一[项个]|仅有一[项个]|单项|单选|一项是?最?符合|onlyone|exactlyone|single-?(?:choice|answer)")
_OPTIONAL = re.compile(
    r"选考|选做|任选|(?:answer|attempt|choose)(?:only|any)?(?:one|two)(?:question|ofthe(?:following|two|three)*questions)|answereither"
)


@dataclass
class Rule:
    """What a heading says of all its questions, or of those in `numbers`."""

    numbers: range | None = None
    each: float | None = None
    one_letter: bool | None = None
    optional: bool | None = None


@dataclass(eq=False)
class Heading:
    level: int
    title: str
    ordinal: str = ""
    kind: str = ""
    count: int | None = None
    total: float | None = None
    partial_rule: dict[str, object] = field(default_factory=dict)
    choose: int = 1
    is_theme: bool = False
    words: str = ""  # all of it, in lower case and without spaces
    rules: list[Rule] = field(default_factory=list)  # the narrowest first

    def says(self, number: int, matter: str) -> float | bool | None:
        said = (getattr(rule, matter) for rule in self.rules if rule.numbers is None or number in rule.numbers)
        return next((value for value in said if value is not None), None)


def heading_level(line: str) -> int | None:
    """For a line of `plain` text."""
    words = line.replace(" ", "")
    level = next((level for level, pattern in _LEVELS if pattern.match(words)), None)
    return SECTION if level is None and _ENGLISH.match(line) else level


def is_answers_title(line: str) -> bool:
    words = line.replace(" ", "")
    if len(words) > 70 or re.search("答题卡|作答|写在|填|无效|_|解析式|故|[含附带]答案|解析版|[,。;]", words):
        return False
    found = _ANSWERS.search(words)
    before = words[: found.start()].strip("【[(") if found else ""
    named = not before or is_title(before) or re.fullmatch(r"附:?|.{0,8}(?:题|部分|卷|练习|参考|标准|详细)\)?", before)
    return bool((found and named) or _ANSWERS_EN.search(line))


def is_title(words: str) -> bool:
    """Whether `tight` text may be a line of the paper's title."""
    return len(words) < 60 and bool(_TITLE.search(words)) and not re.search(r"[,。?;]|^\(\w\)|^[A-G]\.", words)


def read_heading(line: str) -> Heading:
    """`line` is the `plain` text of the heading and of the instructions that go with it."""
    words = line.replace(" ", "").lower()
    level = heading_level(line)
    ordinal = re.match(rf"[{_ORDINALS}]|(?:Section |Part )?(?:[A-E]|[IVX]+|\d)\b", line, re.IGNORECASE)
    heading = Heading(SECTION if level is None else level, line[:40], ordinal[0] if ordinal else "", _kind(words[:40]))
    if level is None:  # a theme, such as "光学实验", says nothing of the kind
        heading.kind, heading.is_theme = "", True
    elif level == MODULE:
        heading.title = re.sub(r"\(\d+分\)", "", words).strip("[]【】")
    heading.words = words
    heading.count = int(count) if (count := _amount(_COUNT, words)) else None
    heading.total, heading.partial_rule = _amount(_TOTAL, words), partial_rule(words)
    if "每科" in words:  # the total of three subjects' choices
        heading.total = None
    heading.choose = 2 if re.search("(?:任选|选做|选择)(?:其中)?[两二2]|(?:any|answer|choose|attempt)two", words) else 1
    ranges = list(_RANGE.finditer(words))
    general = _rule(words[: ranges[0].start()] if ranges else words)
    for found, following in zip(ranges, [*ranges[1:], None], strict=False):
        clause, _, others = re.sub(
            "其[余他它]", "\n", words[found.end() : following.start() if following else None]
        ).partition("\n")
        rule = _rule(clause)
        first, last = int(found[1] or found[4] or found[5]), int(found[3] or found[4] or found[6])
        rule.numbers = range(first, last + 1)
        if amount := re.match(rf"[各为,]?{_NUMBER}分", clause):
            rule.each = float(amount[1])
        heading.rules.append(rule)
        general.each = (
            general.each or _amount(_EACH, others) or _amount(re.compile(rf"^[^\d]{{0,6}}{_NUMBER}分"), others)
        )
    if len(_EACH.findall(words)) == 1 and not any(rule.numbers and len(rule.numbers) == 1 for rule in heading.rules):
        general.each = general.each or _amount(_EACH, words)
    if any(rule.optional for rule in heading.rules):
        general.optional = None
    heading.rules.append(general)
    return heading


def partial_rule(words: str) -> dict[str, object]:
    """What lower-case `tight` text says that some of a multi-select's right options earn, as a question's fields."""
    rule: dict[str, object] = {}
    by_count = {_ORDINALS.find(n) + 1 or (2 if n == "两" else int(n)): float(x) for n, x in _BY_COUNT.findall(words)}
    if len(by_count) > 1 and list(by_count) == list(range(1, len(by_count) + 1)):
        rule["points_by_count"] = list(by_count.values())
        if penalty := _amount(_PENALTY, words):
            rule["wrong_option_penalty"] = penalty
    elif _PROPORTIONAL.search(words):
        rule["partial_credit"] = "proportional"
    elif points := _amount(_PARTIAL, words):
        rule["partial_points"] = points
    elif points == 0 or _NO_PARTIAL.search(words):
        rule["partial_credit"] = "none"
    return rule


def _rule(words: str) -> Rule:
    one_letter = False if _SEVERAL.search(words) else True if _ONE.search(words) else None
    optional = False if re.search("必[考做]", words) else True if _OPTIONAL.search(words) else None
    return Rule(None, _amount(_EACH, words), one_letter, optional)


def _kind(words: str) -> str:
    kinds = (
        (
            OPEN,
            "非选择|解答|计算|实验|简答|综合|论述|探究|推断|问答|free-?resp|(?:short|long)-?answer|open|structured|extended|problem|calculation|solution",
        ),
        (CHOICE, "选择|[单多双]选|choice|select"),
        (BLANK, "填空|fill"),
        (PROOF, "证明题|proof"),
    )
    found = [(match.start(), kind) for kind, pattern in kinds if (match := re.search(pattern, words))]
    return min(found)[1] if found else ""


def _amount(pattern: re.Pattern[str], words: str) -> float | None:
    found = pattern.search(words)
    return float(next(filter(None, found.groups()))) if found else None


# The paper's date. A school year, or the year in which a class leaves school, is none by itself.

_MONTH_NAMES = "january|february|march|april|may|june|july|august|september|october|november|december"
_SCHOOL_YEAR = re.compile(r"(20\d\d)年?(?:[-~—–/至]+(?:20\d\d|1[3-9]|[2-9]\d)(?!\d)(?:学?年度?)?|学年)")
_CLASS_OF = re.compile(r"(20\d\d)([届级])")
_DAY = re.compile(
    r"(?<![\d.])(?:19|20)\d\d(?:年\d\d?月(?:\d\d?日)?|([.\-/])\d\d?(?:\1\d\d?)?(?![\d学年]))|[一二][〇○零九]..年(?:.{1,2}月)?"
)
_DAY_EN = re.compile(
    rf"(?<![/\w])(?:\d\d?(?:st|nd|rd|th)? )?(?:{_MONTH_NAMES})(?: \d\d?(?:st|nd|rd|th)?,)? (?:19|20)\d\d", re.IGNORECASE
)


def date_of(title: str) -> str:
    """From the `plain` lines of a title: ISO text that is only as precise as they are, or "" if they leave it open."""
    words = re.sub(r"(?<=\d) +(?=\d)", "\n", title).replace(" ", "")
    first_years = {int(year) for year in _SCHOOL_YEAR.findall(words)}
    rest = _SCHOOL_YEAR.sub("\n", words) if first_years else words
    grade = next(
        (
            3 - at
            for at, name in enumerate(("高一|七年级", "高二|八年级", "高三|九年级|毕业班"))
            if re.search(name, words)
        ),
        0,
    )
    for year, kind in _CLASS_OF.findall(rest) if grade and not first_years else ():
        first_years.add(int(year) - grade if kind == "届" else int(year) + 3 - grade)
    rest = _CLASS_OF.sub("\n", rest)
    days = set()
    for found in (*_DAY.finditer(rest), *_DAY_EN.finditer(title)):
        with contextlib.suppress(ValueError):
            days.add(str(parse_date(re.sub(r"\.1$", "-01", found[0]))))
    if days:
        longest = max(days, key=len)
        return longest if all(map(longest.startswith, days)) else ""
    month = int(named[1]) if (named := re.search(r"(?<![\d第])(1[0-2]|[1-9])月", rest)) else 0
    years = set(re.findall(r"(?<!\d)((?:19|20)\d\d)(?:年" + r"|(?!\d)" * title.isascii() + ")", rest))
    if len(years) == 1 and not first_years:  # the autumn term may end in January
        return "" if re.search("(?:秋|年下学期).*期末", rest) else years.pop()
    if len(first_years) != 1:
        return ""
    first = first_years.pop()
    if month and month not in (6, 7):  # in these, a class may be at either end of its year
        return f"{first + (month < 8)}-{month:02d}"
    if re.search("下学期|第二学期|学年度?\\(?下|春季|[二三]模", words):
        return f"{first + 1}-{month:02d}" if month else str(first + 1)
    return str(first) if re.search("(?:上学期|第一学期|上\\)?|秋季).{0,6}期中", words) else ""
