"""The words around boxes that say how they are meant."""

import re


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z])(?:{english})(?![A-Za-z])|{chinese}", re.IGNORECASE)


# What follows replaces the boxes before it.
FINAL = _any_of(
    r"(?:final|correct(?:ed)?) (?:answer|result|choice|option)s?|in summary|to summari[sz]e|in conclusion",
    "最终(?:的)?(?:答案|结果|选)|综上|总结|正确答案|更正",
)
REVISION = _any_of(
    r"wait|actually|instead|mistake|correction|oops|sorry|re-?check[a-z]*|reconsider[a-z]*|second thoughts?|should be",
    "等等|更正|改为|改选|重新|算错|有误|应该是|应为",
)
# The reply may no longer stand by the box before it.
DOUBT = _any_of(
    REVISION.pattern
    + r"|wrong|incorrect|error|no|not|cannot|[a-z]{2,6}n't|but|however|hmm+|let me|retract|withdraw[a-z]*|ignore"
    r"|disregard|scratch|or|alternatively|otherwise|maybe|perhaps|possibl[ey]|also|could|might|unless|rather|reject[a-z]*"
    r"|discard[a-z]*|invalid|fails?|impossible|extraneous|contradict[a-z]*|unsure|which|really|chang[a-z]+",
    "不对|不是|不正确|不成立|不符|不合|不确定|无法|错|但|然而|不过|或|可能|也|舍|撤回|作废|矛盾|否则|其实|实际上|改",
)
CONCLUSION = _any_of("so|thus|hence|therefore|then|final(?:ly)?", "所以|因此|故|从而|则|最终")
CONDITION = _any_of("if|unless|would|were", "若|如果|假如|假设")
# What the same clause says of a value that it does not stand by.
DISMISSAL = _any_of(
    r"not|cannot|[a-z]{2,6}n't|never|reject[a-z]*|discard[a-z]*|exclud[a-z]+|mistake[a-z]*|wrong[a-z]*|incorrect[a-z]*",
    "不是|不可能|不能|不等于|不为|舍|排除|错|误",
)
ALTERNATIVE = _any_of(
    r"or|alternatively|(?:could|might|may) (?:also )?be|possibly|maybe|perhaps", "或|也可能|也许|还是"
)
ADDITION = _any_of(r"also|as well|another", "也|还有|以及")
DENIAL = re.compile(
    r"(?:\bnot|n't|\brather than|\binstead of|不是|而非|不选|排除|≠)(?: be)?(?: option)?$", re.IGNORECASE
)
# Nothing but a list's punctuation.
JOINER = re.compile(r"(?:[\s,;、&.*+-]|\\\\|and|options?|和|与|及|选项)*", re.IGNORECASE)
