"""What a question's wording asks of its answer, beyond the value."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise

from ..records import BLANK, OPEN, PROOF, SUBJECTS, UNKNOWN, Question
from .keys import sub_questions, written_parts
from .markup import plain, split_outside_brackets, squeeze
from .verdict import Context

# These read the question in lower case, which is twice as fast as ignoring case.
_WORKING = re.compile(
    r"证明|求证|试证|理由|推导|论证|解释|简述|作图|画出|作出|绘制|(?:写出|给出).{0,6}过程"
    r"|\b(?:prove|proof|show that|justify|explain|derive|sketch|draw (?:a|an|the)|give (?:a |the |your )?reasons?"
    r"|show (?:all )?(?:your|the) (?:work|steps))"
)
_PROOF = re.compile(r"证明|求证|试证|说明理由|(?:^|[.?,:)\n] ?)(?:prove|show that)\b")
_FORM = re.compile(
    r"因式|化简|最简|展开(?!式)|标准方程|一般式|一般方程"
    r"|[斜点]截式|点斜式|顶点式|参数方程|极坐标方程|科学[记计]数法|弧度[制表数]|角度制|分数表示"
    r"|小数表示|[用以].{0,4}(?:区间|集合|分数|小数|百分数)|列举法|描述法|有理化"
    r"|\b(?:factori[sz]e|factor(?= [$\\(\dx]|:| the| completely)|simplif|simplest|lowest terms|expand\b|rationali[sz]e"
    r"|(?:standard|general|vertex|intercept|slope|polar) (?:form|equation)|(?:scientific|interval|set) notation"
    r"|in (?:radians|degrees)|as a (?:fraction|decimal|percent))"
)
_PRECISION = re.compile(
    r"有效数字|保留|精确到|位小数|读数|示数|估[计算读]|约为|约是|大约|约等于|近似|参考数据|3\.14"
    r"|\b(?:significant|decimal places?|nearest|round|reading|reads\b|approximate|estimate|accurate to|correct to"
    r"|sig\.? ?figs?|[sd]\.[fp]\b|\d ?(?:sf|dp)\b"
    r"|about how|roughly)"
)
_ANY_EXAMPLE = re.compile(
    r"不唯一|不惟一|(?:[写给举填].{0,21}|写出[^。？?]{0,200})一[个种条组例]"
    r"|一[个种条组].{0,8}即可|任[写选填意]一|可以[是为]|可能[是为的]|合理即可|均可|均给分"
    r"|\b(?:not unique|answers? (?:may|can|will) vary"
    r"|(?:write|give|name|find|state)(?: down| out)? (?:one|any|an example|an? )"
    r"|any one(?= of the (?:possible|solutions|answers)| (?:value|solution|answer|example))"
    r"|one (?:possible|such)|a possible"
    r"|(?:can|could) be(?= ?(?:equal to )?[$\\ ]*(?:[_(?:.]|underline|$))|what (?:[\w$]+ ){0,4}(?:can|could)\b)"
)
_ONE_ANSWER = re.compile(r"\b(?:how many|number of|largest|smallest|greatest|least|m(?:ax|in)imum)\b|多少|最[大小多少]")
_ESTIMATE = re.compile(r"估[计算]|数量级|\b(?:estimate|orders? of magnitude)")
_RANGE = re.compile(r"范围|解集|区间|定义域|值域|集合|不等式|\b(?:range|interval|domain|solution set|inequality)")
_POINT = re.compile(r"坐标(?![系轴原])|\bcoordinates\b")
_PAIR = re.compile(r"数对|向量|[交定顶焦切]点[为是]|圆心[为是]|\b(?:ordered pairs?|vector|(?:the|which|what) point)\b")
_MONOTONIC = re.compile(r"[增减调]区间|\bintervals?\b.{0,40}(?:creas|monoton)|(?:creasing|monotonic\w*) intervals?")
_EQUATION = re.compile(r"[的线圆]方程|方程[为是]|对称轴|准线|渐近线|\b(?:equations? of|axis of|directrix|asymptote)")
_ROOTS = re.compile(
    r"解方程|的[解根]|零点|所有|可能|\b(?:solve|roots|solutions|zeros|all|values of \W*[a-z]\W*(?:$|for|such))"
)
_IN_ORDER = re.compile(r"分别|依次|方程组|\b(?:respectively|system|simultaneous)")
_FINDS_ALL = re.compile(
    r"解方程|方程.{0,80}的(?:[解根]|实数?根)[为是]|的零点[为是]|所有(?:可能|满足|符合|的?[实整]数|的?[解根值])|可能的?取?值"
    r"|\b(?:(?:find|determine|compute|list|enter|give|what are) (?:the (?:real )?(?:roots|zeros|solutions)"
    r"|(?:all|every) (?:[a-z-]+ ){0,4}?(?:value|root|zero|solution|integer|number|prime|pair|triple"
    r"|\w*tuple|point|function|\W*(?:[b-z]|theta)\b)s?)"
    r"|solve|(?:two|three|both) possible|possible values|the values of \W*[a-z]\W+(?:for|such|that))\b"
)
_SORTED = re.compile(
    r"分别|依次|从[小大]到|\b(?:respectively|in (?:\w+ )?order|(?:smallest|least|largest|greatest) (?:to|first))"
)
_ONE_UNKNOWN = re.compile(
    r"\b(?:values of |(?:find|determine|compute) all (?:(?!pair|triple|point)[a-z]+ ){0,3}(?=\$))\W*(?:[a-z]|theta)\b"
    r"(?![$ ]*(?:,|and)[$ ]*[a-z]\b)"
)
_SEVERAL_UNKNOWNS = re.compile(
    r"方程组|数对|坐标|[(（]\W{0,9}[a-z]\W{0,9}[,，]|(?<![a-z\\])[a-z][$ ]*(?:[,，、和与]|and)[$ ]*[a-z](?![a-z])"
    r"|(?<![a-z])y(?![a-z])|\b(?:pairs?|triples?|triplets?|\w*tuples?|system|simultaneous|coordinates|points?)\b"
)
# The unit of "in metres?" or "how many metres". A single letter may be a variable.
_ASKED_UNIT = re.compile(
    r"\b[Hh]ow many (?P<counted>(?:square |cubic )?[a-z]{4,})"
    r"|多少(?P<chinese>(?:平方|立方)?[千厘毫分]?[米克秒升度元])(?![每/])"
    r"|\b(?:in|nearest(?: \w+ of an?)?) "
    r"(?P<named>(?:square |cubic )?[a-z]{4,}|[ckm]m|kg|k?m/[sh]|k?Hz|k?Pa|[kM]?eV|kJ|mol)(?=[,.?)]|$)"
    r"|\bin (?P<symbol>amu|[kMG]?eV|[kM]?Hz|kPa|kJ|nm)\b(?![/·])"
    r"|\b(?P<degrees>degree) measure|(?P<percent>\b[Ww]hat percent|百分之[多几])"
)
_ASKS_FOR = re.compile(
    r"(?:(?i:(?:find|compute|determine|evaluate|calculate|whatis)(?:the(?:exact)?valueof)?)|计算|求):?"
    r"((?:\([^()]*\)|[^(]|\((?![^()]*\)))+?)(?:$|\.(?!\d)|[?,]|if|when|given|的值)"
)
_BEFORE_A_BLANK = re.compile(r"(?:\A|[则,:])([^则,:=]+)=[▲?]$")
_LONGEST_REQUEST = 300
_PART_OF_MORE = re.compile(r"[A-Za-z\d+\-^/·×}](?<!ind)(?<!valueof)(?<!hen)$")
_SIGN_OF = {"degree": "°", "degrees": "°", "度": "°", "percent": "%"}
_BLANK = re.compile(r"(?:\\?_){3,}|\\underline\{(?:\\q?quad|\\hspace\{[^{}]*\}|[\\ ~;,])*\}|▲")
_UNIT = re.compile(r"(?:× ?10\^\{-?\d+\} ?)?(?:[%°A-Za-zμΩ/·]|\^\{-?\d\}| (?=[·/])|(?<=[·/]) )*")
_NOT_A_FORMULA = re.compile(r"(?<![\\A-Za-z{])(?!sin|cos|tan|log|ln|lg)(?:[A-Za-z]{3,}|i[fsn]|o[fr]|a[st]|to|b[ey])\b")
_FORMULA = re.compile(r"(?:[^\n?;_▲\u4e00-\u9fff]|_(?=\{))+")
_BETWEEN_FORMULAS = re.compile(r"[=,:]|\.(?!\d)")
_RANGE_OF = re.compile(
    r"(?:range|values) (?:of|for) (?:[a-z]{3,} )*([a-zα-ω])\b|(?<![A-Za-z+/-])([a-zα-ω]) ?的(?:取值)?范围"
)
_MOST_BOUNDS = 6
_BOUND = r"-?(?:\d+(?:\.\d+)?|\\frac\{\d+\}\{\d+\})"
_GIVEN = re.compile(r"(?:已知|设|其中|常数|实数|\b(?:[Gg]iven(?: that)?|[Ll]et|[Ss]uppose(?: that)?|where)|\()[ :]*$")
_SIGN_WORDS = {
    "(?<!non-)(?<!non)(?<!not )positive|(?<!非)正(?=[实数])": ">0",
    "non-?negative|非负": "≥0",
    "(?<!non-)(?<!non)(?<!not )negative|(?<!非)负(?=[实数])": "<0",
}
_NUMBER_WORDS = r"(?: ?(?:reals?|numbers?|values?|constants?|of|[实常数]))* ?"
_MEASURE_WORD = re.compile("[个种只人名次天项本支枝棵株件辆台张条块根岁页对组场层位]")
_FILLER_AFTER = re.compile(r"the|an?|of|in|all|total|altogether|over|for|each|per|ways|units|dollars?|yuan")
_CHANGES_A_NUMBER = re.compile(
    r"\b(?:hundred|thousand|[mb]illion|dozen|half|halve|third|quarter|fourth|tenth|percent|per cent|squared|cubed"
    r"|factorial|root|pi|plus|minus|divided|multiplied|more|less|fewer|greater|than|least|most|or|and|not|no"
    r"|if|when|is|are|but|maybe|point|to|below|above|negative|loss|(?:in|de)crease|north|south|east|west)s?\b"
    r"|\b(?:times|over|out of|by) \d",
    re.IGNORECASE,
)


class Requirements:
    """Most marks turn on few of these, so each is read when it is first needed."""

    def __init__(self, question: Question) -> None:
        self._question, self._text, self._parts = question, question.text.lower(), written_parts(question)
        self._after_blanks = [
            plain(question.text[one.end() : one.end() + 80]) for one in _BLANK.finditer(question.text)
        ]
        self.blank_units = tuple(map(_unit, self._after_blanks))  # what is printed after each blank

    @cached_property
    def context(self) -> Context:
        text, key, subject = self._text, " ".join(self._parts), self._question.subject
        may_list = len(self._after_blanks) < 2 and re.search(r"[,，、{和]|and", key) is not None
        request = _FINDS_ALL.search(text) if may_list else None
        finds_all = request is not None and not _SORTED.search(text, text.rfind(".", 0, request.start()) + 1)
        return Context(
            subject=subject if subject in SUBJECTS else "",  # datasets also put topics here, such as Algebra
            wants_working_out=True,
            wants_precision=bool(_PRECISION.search(text)),
            wants_range=bool(_RANGE.search(text)) and not _POINT.search(text),
            wants_point=bool(_POINT.search(text) or _PAIR.search(text)),
            wants_equation=bool(_EQUATION.search(text)),
            lists_roots=may_list and bool(_ROOTS.search(text)) and not _IN_ORDER.search(text),
            finds_all=finds_all,
            has_one_unknown=finds_all and _has_one_unknown(text),
            question=self._question.text,
            key=key,
        )

    @cached_property
    def form(self) -> bool:
        """An equal value in another form may be wrong."""
        return bool(_FORM.search(self._text))

    @cached_property
    def open_ended_key(self) -> bool:
        """A different value may be right."""
        is_example = bool(_ANY_EXAMPLE.search(self._text))
        if is_example and len(self._after_blanks) < 2:  # those words may only describe what is then counted
            request = _request(self._ending.lower())
            is_example = bool(_ANY_EXAMPLE.search(request) or not _ONE_ANSWER.search(request))
        is_example = is_example or bool(re.search("不唯一|not unique", self._question.solution))
        is_estimate = not self.context.is_math and _ESTIMATE.search(self._text)
        is_scaled = any(after.startswith(("万", "亿")) for after in self._after_blanks)
        return bool(is_example or is_estimate or is_scaled or self.monotonic_interval)

    @cached_property
    def monotonic_interval(self) -> bool:
        """Either kind of bracket is accepted on an interval of increase."""
        return bool(_MONOTONIC.search(self._text))

    @cached_property
    def asked_unit(self) -> str:
        """As in "how many metres"."""
        found = _ASKED_UNIT.finditer(plain(self._question.text[-300:])) if len(self._parts) == 1 else ()
        units = ["%" if one["percent"] else one[one.lastgroup or 0] for one in found]
        return _SIGN_OF.get(units[-1], units[-1]) if units else ""

    def asks_to_compute(self, expression: str) -> bool:
        """As "Compute 3 × 6", "Find a + b if ..." and "3 × 6 = ____" do."""
        return expression in self._to_compute

    @cached_property
    def _to_compute(self) -> set[str]:
        request = squeeze(_request(self._ending))
        found = _ASKS_FOR.match(request), _BEFORE_A_BLANK.search(request)
        return {one[1] for one in found if one}

    @cached_property
    def _ending(self) -> str:
        """The last lines, as plain text. Reading the whole question would take longer than the rest of a mark."""
        return replace(self.context, question=self._question.text[-_LONGEST_REQUEST:]).wording

    def asks_for(self, name: str) -> bool:
        """Whether the question asks for this expression, as in "then a + b = ____"."""
        if self.asks_to_compute(name):
            return True
        ending = squeeze(plain(_BLANK.sub("_", self._question.text)[-120:]))
        asked = re.sub(r"(?:[=为是]?_*\??|的值[为是]?_*)$", "", ending)
        return asked.endswith(name) and not _PART_OF_MORE.search(asked.removesuffix(name))

    @cached_property
    def formulas(self) -> list[str]:
        """Each side of each formula near the end of the question, unless it is a single letter or numeral."""
        runs = _FORMULA.findall(_NOT_A_FORMULA.sub("\n", self._ending))
        sides = (side.strip(" .,:") for run in runs for side in split_outside_brackets(run, _BETWEEN_FORMULAS)[0])
        return [side for side in dict.fromkeys(sides) if not re.fullmatch(r"-?[\d.]*[^\W\d]?(?:_\{\w*\})?", side)]

    @cached_property
    def variable(self) -> str:
        """The letter whose range is asked for, if that is plain."""
        found = _RANGE_OF.findall(self.context.wording)
        return "".join(found[-1]) if found else ""

    def bounds(self, variable: str) -> list[tuple[str, bool]]:
        """Each range that the question gives a variable, and whether it surely holds in every case."""
        name, wording = re.escape(variable), self.context.wording
        name = rf"(?<![A-Za-z\d_^{{\\+·×/-]){name}(?![A-Za-z_^'(])"
        written = rf"(?:{_BOUND} ?[<≤] ?)?{name} ?[<>≤≥≠] ?{_BOUND}(?![\w\\/^+(-])|{name} ?∈ ?[(\[][^()\[\]]*[)\]]"
        found = []
        for one in islice(re.finditer(written, wording), _MOST_BOUNDS):
            is_a_case = wording[one.end() : one.end() + 4].lstrip(" )").startswith("时")
            found.append(
                (one[0], bool(_GIVEN.search(wording, max(0, one.start() - 20), one.start())) and not is_a_case)
            )
        for words, relation in _SIGN_WORDS.items():
            if re.search(rf"(?:{words}){_NUMBER_WORDS}{name}|{name} ?(?:is|be|[为是]) ?(?:an? )?(?:{words})", wording):
                found.append((f"{variable}{relation}", True))
        is_an_argument = f"({variable})" in squeeze(wording)  # a function may be given piece by piece
        return [(bound, holds and len(found) == 1 and not is_an_argument) for bound, holds in found]

    def repeats_words(self, words: str) -> bool:
        """Whether words after a number, such as "eggs in all", only say what the question counts."""
        if not words.isascii():
            return words == "元" or (bool(_MEASURE_WORD.fullmatch(words)) and words in self._text)
        if not re.match("[A-Za-z]{3}|of |in ", words) or _CHANGES_A_NUMBER.search(words):  # 2x is no count of x's
            return False
        own = set(re.findall(r"[a-z]+|\d+", self._text))
        return all(
            own & {word, word + "s", word + "es", word.removesuffix("s")} or _FILLER_AFTER.fullmatch(word)
            for word in re.findall(r"[a-z]+|\d+", words.lower())
        )


def _asks_for_a_proof(text: str) -> bool:
    """A question with no type may come inside a prompt, and those often say "explain" or "show your work"."""
    proofs = list(_PROOF.finditer(text))
    return bool(proofs) and not _ASKS.search(text, proofs[-1].end())


def _has_one_unknown(text: str) -> bool:
    return bool(_ONE_UNKNOWN.search(text)) or not (text.count("=") > 1 or _SEVERAL_UNKNOWNS.search(text))


def _unit(after_blank: str) -> str:
    unit = _UNIT.match(re.sub("^度", "°", after_blank))
    return unit[0] if unit else ""


def why_only_a_panel(question: Question) -> str | None:
    """Why no final value can settle this question, whatever the reply."""
    if question.kind == PROOF:
        return "a proof"
    if not any(part.strip() for part in question.answer):
        return "the key is empty"
    text = question.text.lower()
    if (question.kind not in (BLANK, UNKNOWN) and _WORKING.search(text)) or (
        question.kind == UNKNOWN and _asks_for_a_proof(text)
    ):
        return "the working earns the marks"
    may_know_more = question.kind == OPEN or (question.kind == UNKNOWN and question.solution.strip())
    if may_know_more and len(sub_questions(question.text)) > len(written_parts(question)):
        return "the key has fewer parts than the question"
    return None


# Words beside a value that only repeat the question: "Power: 24 W", "最大值为 9", "f(x) = 3 for all x"

_MOST_WORDS_BEFORE = 5
_CHINESE = r"[\u4e00-\u9fff]"
_LABELLED = re.compile(
    rf"(?:(?P<english>[A-Za-z]{{3,}}(?:[ '-][A-Za-z]+){{0,9}}?)(?: ?[:=≈]| (?:is|are|equals)\b:?)"
    rf"|(?P<chinese>{_CHINESE}{{2,24}}?) ?(?:[:=为是]|等于):?) ?(?P<value>.+)"
)
_SAYS_MORE = re.compile(r"[不无非至约且并或和]|\b(?:not|no|and|or|if|when|least|most|than|about|approximately)\b")
_FILLER = re.compile(
    r"\b(?:the|an?|of|its|this|value|answer|result|final|required)\b|这个|所求|[该此其的]|值$|答案|结果"
)
_ASKS = re.compile(
    r"[则求问]|计算|那么|\b(?:find|what|how|determine|compute|calculate|give|state|evaluate)\b", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=[.?!])(?!\d) ?")
_BETWEEN_VALUES = re.compile(r"[,;](?: ?and\b)?|\band\b")
_KINDS = r"(?:(?:real|positive|non-?negative|rational|natural|integer|number|constant)s? )*"
_FOR_EVERY = re.compile(
    rf",? ?\(?(?:\bfor (?:all|every|each|any) {_KINDS}|∀ ?)(?P<letter>[a-z])"
    r"(?: ?∈ ?[RZQN](?:[_^]\{[>*+0 ]+\})?)?\)?(?=$|[,;]| and| or)"
)


_ANY_CONSTANT = re.compile(
    r",? (?:for (?:any|some|an arbitrary) (?:real )?constant [a-d]"
    r"|where [a-d] is an? (?:arbitrary |real )?constant)$|, ?[cC] ?∈ ?R$"
)


def split_label(text: str) -> tuple[str, str]:
    """("power", "24 W") for "Power: 24 W". The label is empty if there is none."""
    found = _LABELLED.fullmatch(text)
    return ((found["english"] or found["chinese"]).lower(), found["value"]) if found else ("", text)


def are_asked_for(labels: Sequence[str], wording: str) -> bool:
    """Whether the question's request has each label's words, and has the labels in this order."""
    request = _request(wording.lower())
    places = []
    for label in labels:
        words = _FILLER.sub(" ", label).split()
        found = [re.search(rf"(?<![a-z]){re.escape(word)}", request) for word in words]
        if _SAYS_MORE.search(label) or not all(found):
            return False
        places.append([one.start() for one in found if one])
    # What is asked for comes first: not the radius of "find the area of a circle of radius 2".
    comes_first = not places[0] or request.count(" ", 0, min(places[0])) <= _MOST_WORDS_BEFORE
    return comes_first and all(first < second for first, second in pairwise(places))


def without_labels(answer: str, key: str, wording: str) -> str:
    """A key with labels of its own may give the same value to something else, so the answer keeps its own."""
    labelled = [split_label(member) for member in split_outside_brackets(answer, _BETWEEN_VALUES)[0]]
    labels = [label for label, _ in labelled]
    if not all(labels) or split_label(key)[0] or not are_asked_for(labels, wording):
        return answer
    return ", ".join(value for _, value in labelled)


def without_for_every(text: str) -> str:
    """It goes without saying of a function's own variable, and of a free constant."""
    variables = re.findall(r"(?:\(|_\{)([a-z])[)}]+ ?=", text)
    text = _ANY_CONSTANT.sub("", text) if variables else text
    return _FOR_EVERY.sub(lambda found: "" if found["letter"] in variables else found[0], text)


def _request(wording: str) -> str:
    sentences = [sentence for sentence in _SENTENCE_END.split(wording) if sentence]
    for sentence in reversed(sentences):
        if cue := _ASKS.search(sentence):
            return sentence[cue.start() :]
    return sentences[-1] if sentences else ""
