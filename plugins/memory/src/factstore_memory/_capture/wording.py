"""What a person's message is: a request, mere assent, a lasting rule, a decision or a goal.

A wrong caveat is shown at the start of every session, so these patterns would rather miss than guess.
"""

import re
from collections.abc import Iterator

from .pastes import is_task, sentences_of, typed_lines, without_quotations, without_quoted_sentences
from .risks import is_risky

_ASSENT_WORDS = frozenset(
    """y yes yeah yep yup ya ok okay k sure fine good great nice cool perfect right correct exactly agreed
    approved approve confirm confirmed lgtm alright awesome please pls thanks thank thx you go ahead on for it
    do that this so then now and proceed continue carry keep going resume next sounds looks seems to me try
    again retry let lets s us the with use option plan one first second third last both all of them those these
    make apply change changes edit edits implement fix works is i agree no nope just a b c d""".split()  # noqa: SIM905
)
_ASSENT_CJK = re.compile(
    r"(?:はい|ええ|うん|了解|どうぞ|それで|これで|いい|です|お願い(?:いた)?します|おねがいします|お願い|続けて|進めて|やって|"
    r"ください|ありがとう(?:ございます)?|好的|好|是的|是|对|行|可以|嗯|继续|确认|同意|没问题|谢谢|就这样|开始|请|ok|[吧啊的了ねよ])+"
)

_LONGEST_SENTENCE = 500

_CLAUSE = r"(?:^|[,;:—–]\s*|\s-\s|\b(?:but|and|so|please|also|just)\s+)"
_THE_PROJECT = r"(?:in|for|on|across)\s+(?:this|our|the)\s+(?:repo|repository|project|codebase|team)\b"
_WE_USE = r"""\b(?:we|this\s+(?:repo|project|codebase))(?:\s+uses?|(?:\s+is|\s+are|'re)\s+(?:on|using))
    \s(?!\s*(?:the|that|this|it|an?)\b(?!.*\b(?:not|here|instead)\b))"""
# Words that make a rule last, whatever it is about.
_RULE = re.compile(
    rf"""{_CLAUSE}(?:
        (?:never|always)\s+(?!(?:mind|seen|heard|been|had|got|was|did|saw|\w+[^e]ed|\w+[^su]s)\b)\w
      | (?:do\s+not|don'?t)\s+ever\b | (?:remember|keep\s+in\s+mind|bear\s+in\s+mind)(?:\s+that\b|\s*[:,])
      | (?:whenever|every\s+time|each\s+time)\s+you\b | stop\s+(?!\w*thing)\w+ing\s+(?!(?:it|that|this|the)\b)\w
      | make\s+sure\s+(?:\w+\s+)?(?:never|always) )
    | (?<!\bit\s)(?<!\bthis\s)(?<!\bthat\s)\b(?:must|should)\s+(?:never|always)\b
    | \bmust(?:\s+not|n't)\b | \bunder\s+no\s+circumstances\b
    | \bwe\s+(?:never|always|only)\s+(?!(?:got|had|saw|did|get|see|have|need|\w+[^e]ed)\b)\w
    | \bwe\s+(?:don't|do\s+not)\s+(?:use|allow|support|commit|do|write)\b
    | {_WE_USE}.*\b(?:not|here|instead\s+of|rather\s+than)\b | ^(?:no|not|nope|wrong)\b[^.]*?{_WE_USE}
    | ^(?:no|nope|wrong)\b\W+(?:use|it's)\s+(?!(?:the|that|this|a|an)\b)[^\s,]+(?:\s+here)?,?\s+(?:not|instead\s+of)\b
    | {_CLAUSE}we\s+(?!(?:are|were|have|had|got|get|see|saw|need|want|meant|said|did|\w+[^e]ed)\b)\w+\s[^,]+,\s+not\s
    | \b(?:from\s+now\s+on|going\s+forward|in\s+(?:the\s+)?future,|as\s+a\s+rule)
    | \b(?:i|we)\s+prefer\s+(?!(?:the|that|this|it)\b) | \b(?:our|the)\s+(?:convention|policy|rule)\s+(?:here\s+)?is\b
    | \b(?:use|must|ha(?:ve|s)\s+to|should|don't|do\s+not|avoid)\b.*\b{_THE_PROJECT}
    | \b{_THE_PROJECT}.*\b(?:use|must|ha(?:ve|s)\s+to|should|don't|do\s+not|avoid)\b
    | ^(?:caveat|gotcha|rule)\s*[:,]
    | ては(?:いけ|なら|だめ|ダメ) | 禁止 | 厳禁 | 絶対に.*ないで | (?:必ず|常に|今後).*(?:ください|こと|して|ないで)
    | 千万(?:别|不) | 切勿 | 严禁 | 绝对?不(?:能|可|要) | 务必 | 一律 | (?:以后|今后|永远).*(?:不要|别|都|请|要)""",
    re.IGNORECASE | re.VERBOSE,
)
# A plain prohibition, which lasts or not by what it is about.
_PROHIBITION = re.compile(
    rf"""{_CLAUSE}(?:
        (?:do\s+not|don'?t)\s+(?!(?:worry|know|think|care|mind|bother|see|understand|remember|forget|have|need|like|want)\b)\w+
      | avoid(?:\s+\w+ing)? | be\s+careful(?:\s+with)? | watch\s+out(?:\s+for)? | beware(?:\s+of)?
      | make\s+sure\s+(?:\w+\s+)?not\s+to\s+\w+ )\b(?P<object>.*)
    | ないで(?!す|しょ) | ちゃ(?:だめ|ダメ) | 気をつけ | 注意(?:して|[:：])
    | (?<!要)不要(?![なにでだ。]|$) | ^小心 | ^注意""",
    re.IGNORECASE | re.VERBOSE,
)
_FOR_NOW = re.compile(
    r"""\b(?:yet|for\s+now|right\s+now|for\s+the\s+moment|at\s+the\s+moment|today|tonight|meanwhile|temporarily
        |this\s+(?:time|once|one|morning|week)|for\s+(?:this|that|it)(?=\W*$)
        |(?:in|for|on|during|after|with)\s+this
            \s+(?:pr|task|change|commit|fix|session|step|run|branch|ticket|refactor|pass|case|request))\b
    | まだ|今回|今は|今日|一旦|とりあえず|先(?:不|别)|这次|暂时|今天|现在""",
    re.IGNORECASE | re.VERBOSE,
)
# These limit a "don't", but not a "never": "Never merge until the tests pass".
_FOR_A_WHILE = re.compile(
    r"""\b(?:until|till|while\s+(?:i|you|we)|before\s+i|i'm|i\s+am|i'll|i\s+(?:only|just)\s+want|first(?=\W*$))\b""",
    re.IGNORECASE,
)
_AT_HAND = re.compile(
    r"\s*(?:$|[,.!;]|(?:it|that|this|these|those|them|anything|everything|any\s+(?:more|other|code|files?|changes)"
    r"|the\s+(?:rest|others?)|other|more|too|so|now|there|me|my|an?\s+(?:pr|commit|branch))\b)",
    re.IGNORECASE,
)
_DEFINITE = re.compile(r"\s*(?:the|existing|any|a|an)\b", re.IGNORECASE)
_GENERALIZED = re.compile(
    r"""\b(?:because|otherwise|generated|vendored|by\s+hand|manually|directly
        |(?:in|on|to|against)\s+(?:prod|production|main|master|\w+days))\b
    | [,;:—–.]\s*(?:it|they)(?:'s|'re|\s+(?:is|are|gets?|breaks?|will))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DECISION = re.compile(
    r"""\b(?:we|i)(?:'ve|\s+have)?\s+(?:decided|chose|chosen|settled\s+on|agreed\s+(?:on|to))\b | ^decided\b
    | \b(?:let's|lets|we'll|we\s+will|we're\s+going\s+to|i'll)\s+(?:use|go\s+with|switch|stick|adopt|keep|drop)\b
    | \bgo(?:ing)?\s+with\b | ^decision\s*: | \bturn(?:s|ed)\s+out\b
    | ^(?:use|switch\s+to)\b.*\b(?:instead\s+of|rather\s+than)\b | ^use\s+[^\s,]+,\s+not\s
    | に決め | に決定 | ことにし | にしよう | で(?:行|い)(?:こう|きま) | を採用 | 决定 | 改用 | 就用 | 采用""",
    re.IGNORECASE | re.VERBOSE,
)
_GOAL = re.compile(
    r"""\b(?:the|our|my)\s+(?:\w+\s+)?(?:goal|aim|objective)\s+(?:\w+\s+){0,3}?is\b | ^(?:goal|objective)\s*:
    | (?:目標|目的|ゴール)(?:は|[:：]) | 目标(?:是|[:：])""",
    re.IGNORECASE | re.VERBOSE,
)
_REASON = re.compile(
    r"(?:it|that|this|they|because|otherwise|last\s+time)\b|なぜなら|因为|否则", re.IGNORECASE
)
_REFERS_BACK = re.compile(
    r"(?:\S+\s+){1,4}(?:(?:it|them|there)\b|(?:that|this)(?:\s+again)?\W*$)", re.IGNORECASE
)


def is_assent(text: str) -> bool:
    """Whether a message, such as "yes, go ahead", only moves the earlier request along."""
    words = re.findall(r"[^\W_]+", text[:81].casefold())
    return len(text) <= 80 and all(
        word in _ASSENT_WORDS or (word.isdecimal() and len(word) == 1) or _ASSENT_CJK.fullmatch(word)
        for word in words
    )


def statements(message: str) -> Iterator[tuple[str, str]]:
    """The layer and words of each goal, rule and decision that was typed, with the sentences that it needs."""
    lines = [sentences_of(line) for line in typed_lines(message)]
    has_task = any(is_task(sentence) for sentences in lines for sentence in sentences)
    for sentences in lines:
        for before, sentence, after in zip(["", *sentences], sentences, [*sentences[1:], ""], strict=False):
            reason = after if _REASON.match(after) and _is_statement(after) and not _layer_of(after) else ""
            if layer := _layer_of(sentence, reason, has_task):
                subject = before if _REFERS_BACK.match(sentence) and len(before) <= _LONGEST_SENTENCE else ""
                if not is_risky(words := " ".join(filter(None, [subject, sentence, reason]))):
                    yield layer, words


def narrative(message: str) -> list[str]:
    """The typed sentences that lay down nothing: what was asked for, or what happened."""
    told = []
    for line in typed_lines(message):
        for sentence in map(without_quoted_sentences, sentences_of(line)):
            plain = sentence.replace("’", "'")
            rules = [found for pattern in (_GOAL, _RULE, _PROHIBITION) if (found := pattern.search(plain))]
            if not rules:
                told.append(sentence)
            elif is_task(task := sentence[: min(found.start() for found in rules)]):
                told.append(task.rstrip(" ,;"))
    return told


def is_about_one_task(warning: str) -> bool:
    """Whether its words show that it was not meant to last. Many show neither."""
    plain = without_quotations(warning).replace("’", "'")
    if any(layer == "caveat" for layer, _ in statements(warning)):
        return False
    found = _PROHIBITION.search(plain)
    is_at_hand = found and found["object"] is not None and _AT_HAND.match(found["object"])
    return bool(_FOR_NOW.search(plain) or _FOR_A_WHILE.search(plain) or is_at_hand or is_task(plain))


def _is_statement(sentence: str) -> bool:
    return len(sentence) <= _LONGEST_SENTENCE and not sentence.endswith(("?", "？"))


def _layer_of(sentence: str, reason: str = "", has_task: bool = False) -> str | None:
    if not _is_statement(sentence) or is_assent(sentence):
        return None
    plain = without_quotations(sentence).replace("’", "'")
    if _GOAL.search(plain):
        return "goal"
    if not _FOR_NOW.search(plain) and (_RULE.search(plain) or _forbids_for_good(plain, reason, has_task)):
        return "caveat"
    return "learning" if _DECISION.search(plain) else None


def _forbids_for_good(sentence: str, reason: str, has_task: bool) -> bool:
    """One about a kind of thing lasts ("don't use mocks"). One about "the tests" needs a reason or a scope."""
    found = _PROHIBITION.search(sentence)
    if not found or found["object"] is None:
        return bool(found)
    is_limited = _FOR_NOW.search(reason) or _FOR_A_WHILE.search(f"{sentence} {reason}")
    if is_limited or _AT_HAND.match(found["object"]) or is_task(sentence):
        return False
    if _GENERALIZED.search(f"{sentence} {reason}"):
        return True
    names_a_file = re.match(r"\s*(?:_|\S+[./]\w)", found["object"])
    return not (_DEFINITE.match(found["object"]) or (has_task and names_a_file))
