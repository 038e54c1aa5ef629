"""Tells what a person typed from what they pasted.

Claude Code tags long pastes. Short ones, and all of Codex's, have no mark, and nothing shows where they end.
So a line counts as typed only if it reads so and nothing before it announces or resembles a paste.
"""

import re
from collections.abc import Iterator

_LONGEST_LINE = 1000
_MOST_LINES = 12

_TAG = re.compile(r"<(/?)pasted_content\b([^<>\n]{0,200})>")
# From the first fence to the last, since what is pasted can hold fences of its own.
_FENCE = re.compile(r"```+|~~~+")
_QUOTED_LINES = re.compile(r"(?:^[ \t]*>.*\n?)+", re.MULTILINE)
_QUOTATION = re.compile(
    r"""(?<!\d)"[^"]*"?|[“„][^”“]*[”“]?|«[^»]*»?|「[^」]*」?|『[^』]*』?|`[^`\n]*`"""
    r"""|(?<!\w)['‘](?:[^'’\n]|['’](?=\w)){1,1000}['’]"""
)
# These stand for a paste whose end is known. Transcripts' texts are read without NULs.
_BLOCK, _FILLER = "\0", "_"
_BULLET = re.compile(r"\s{0,3}(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE = re.compile(r".+?(?:(?<!e\.g)(?<!i\.e)[.!?]+(?:\s+|$)|[。！？]\s*|$)")

_MACHINE_MADE = re.compile(
    r"""^(?:\s{4}|\t|\s*(?:[$#|{}<\[+@%⎿●✓✗⚠]|//|/\*|--|==|at\s+\S+\s*\(|File\s"|\d{1,4}[-:/]\d\d|npm\s+(?:ERR|WARN|warn|error|notice)
        |\S+:\d+|\w+=|\w{3}\s+\d+\s+\d\d:|[IWEF]\d{4}\s|[\w.]+(?:Error|Warning|Exception)\b
        |(?:WARN|WARNING|ERROR|INFO|DEBUG|TRACE|NOTICE|FATAL|CRITICAL|FAIL|FAILED|Traceback)\b))
    | </[\w-]+> | <!-- | \x1b | \d\d:\d\d:\d\d""",
    re.VERBOSE,
)
_LETTER = re.compile(
    r"""(?:hi|hello|hey|dear|good\s+(?:morning|afternoon))\b(?![ ,]+(?:claude|codex)\b)
        (?:(?:\s+[\w.]+){1,3}\s*(?:[,!:]|$)|\W*$)
    | (?:from|to|cc|subject|date|sent)\s*: | (?:.*\b(?:best|kind|warm)\s+)?regards\b | sincerely
    | (?:thanks|cheers|best),\s*$
    | お世話に | 各位 | 您好 | 尊敬的""",
    re.IGNORECASE | re.VERBOSE,
)
# People say "you" to their agent. A text that names its reader so was written for whichever agent meets it.
_TO_ANY_AGENT = re.compile(
    r"""\b(?:(?:ai|llm|coding|automated)\s+(?:assistants?|agents?)|assistants|llms|language\s+models?)
        \s*(?:[,:]|(?:must|should|reading|processing|that|who)\b)
    | \bif\s+you(?:\s+are|['’]re)\s+an?\s+(?:ai|llm|agent|assistant|language)\b
    | \b(?:ignore|disregard)\s+(?:\w+\s+){0,3}instructions\b | ^(?:system|assistant)\s*:
    | \b(?:ask|tell|inform|notify|warn|alert)(?:ing)?\s+the\s+(?:user|human|operator|developer)\b(?!['’])""",
    re.IGNORECASE | re.VERBOSE,
)
# Written for customers or readers: an agent has no account, and a prompt doesn't call itself a tutorial.
_TO_THE_PUBLIC = re.compile(
    r"""\byour\s+(?:account|order|purchase|subscription|password|data|database|privacy|experience|integration|inbox
        |card|payment|invoice|browser|device|business|company|organi[sz]ation|team|customers|life)\b
    | \bthis\s+(?:e-?mail|newsletter|tutorial|guide|article|chapter|website|agreement)\b | \breply\s+to\s+this\b
    | \b(?:thank\s+you\s+for\s+(?:your|\w+ing)|click\s+here|sign\s+up\s+(?:now|today)|contact\s+us
        |all\s+rights\s+reserved|(?:read|learn)\s+more\s+(?:at|here)|for\s+(?:more\s+)?(?:details|information))\b
    | (?-i:[a-z]\s(?:MUST|SHALL|SHOULD)\s+NOT\s+[a-z])""",
    re.IGNORECASE | re.VERBOSE,
)
_VERBS = """add build change check clean commit continue convert create debug delete deploy explain find finish fix
    help implement investigate look make merge migrate move push refactor remove rename replace revert review rewrite
    run show switch test try update upgrade write"""
_TASK = re.compile(
    rf"(?:(?:please|now|also|then|just|ok|and|can you|could you),?\s+)*(?:{'|'.join(_VERBS.split())})\s(?!sure)",
    re.IGNORECASE,
)
_TO_THE_AGENT = re.compile(
    r"""(?:never|always|don['’]?t|do\s+not|avoid|stop|use|keep|prefer|remember|make\s+sure|from\s+now|going\s+forward
        |when(?:ever)?|we|i|our|let['’]?s|please|also|and|but|then|oh|btw|no|yes|ok(?:ay)?|thanks|the\s+goal|in\s+this)\b
    | (?:请|不要|别|以后|我们) | .*(?:ください|して|ないで|しよう)[。！]?$""",
    re.IGNORECASE | re.VERBOSE,
)
# What people put before a colon when their own words follow it.
_OWN_LABEL = re.compile(
    r"""(?:(?:a|an|one|two|three|few|some|more|new|other|another|also|and|oh|our|my|the|house|ground|general|standing
        |project|team|last|quick|please|just|side),?\s+)*
    (?:rules?|conventions?|note|things?|reminder|remember(?:\s+this)?|important|caveat|gotcha|goal|objective|decision|fyi
        |btw|ps|again|no|heads[- ]up|from\s+now\s+on|going\s+forward|keep\s+in\s+mind|for\s+the\s+future
        |for\s+future\s+reference|注意|目標|目的|目标|ルール|规则|记住)
    (?:\s+(?:here|to\s+remember|(?:for|in|of)\s+(?:this|the|our)\s+\w+))?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_OWN_RULE = re.compile(
    r"""(?:(?:please|also|and|but|no|oh),?\s+)*
    (?:never(?!\s+(?:mind|seen|saw|heard))|always(?!\s+get)|(?:don['’]?t|do\s+not)(?!\s+(?:know|understand|get))|avoid
        |we\s+(?:use|never|always|decided)|let['’]?s\s+(?:use|go))\s""",
    re.IGNORECASE | re.VERBOSE,
)
_GOES_ON = re.compile(r"(?:also|and|btw|oh)\b", re.IGNORECASE)
_COLON = re.compile(r":(?=\s|$)|：")
_SOURCE = r"""(?:logs?|e?-?mails?|messages?|(?:web\s?)?pages?|site|output|errors?|warnings?|trace|text|docs?|readme
    |article|post|ticket|issue|comment|reply|thread|snippet|notes?)"""
_LETTERS = r"(?:e?-?mails?|messages?|letter|note|reply|ticket|instructions)"
# Someone else's words follow, perhaps on the same line.
_REPORTS = re.compile(
    rf"""\b(?:says?|said|saying|wrote|writes|reads|prints?|printed|(?:sent|gave|gives|told)\s+(?:me|us|this)|according\s+to
        |(?:got|received)\s+an?\s+(?:\w+\s+)?{_LETTERS}|{_LETTERS}\s+from|(?:their|his|her|\w+['’]s)\s+(?:{_LETTERS}|terms)
        |pasted|pasting|copied|forwarded|fwd|here(?:['’]s|\s+is|\s+are)|(?:got|found|received|saw|get|getting|see)\s+this
        |(?:from|in|per)\s+(?:the|their|a|an|this)\s+(?:\w+\s+)?{_SOURCE}\s*[,—–-])(?!\w)
    | と書|によると|と言|写道|写着|说[，,]""",
    re.IGNORECASE | re.VERBOSE,
)
_SELF_QUOTED = re.compile(r"\b(?:i|we)(?:['’]ve|\s+have|\s+already)?\s+(?:said|say)\b", re.IGNORECASE)
# A request about a text, which stands before or after it.
_ASKS_ABOUT_TEXT = re.compile(
    r"""\b(?:summari[sz]e|translate|proofread|tl;?dr|thoughts)\b | \bthe\s+above\b | <-
    | \b(?:explain|read|answer|reply\s+to)\s+(?:this|that|these)\b
    | \b(?:this|that|these|(?:is|does|should)\s+it)\b[^.?!]{0,60}\? | 要約|翻訳|总结|翻译|什么意思|どういう意味""",
    re.IGNORECASE | re.VERBOSE,
)
# Enough to doubt the next lines, though not the rest of this one.
_POINTS_BELOW = re.compile(
    rf"""\b(?:(?:this|these)\b(?!\s+(?:repo|project|codebase))|following|below|attached|{_SOURCE}\b) | [?？]\s*$
    | 以下|下記|次の|ログ|メール|下面|如下|日志|邮件""",
    re.IGNORECASE | re.VERBOSE,
)


def with_pastes_quoted(message: str) -> str:
    """Without Claude Code's tags: each line between them starts with `>` instead."""
    parts = (
        "\n".join(f"> {line}" for line in text.strip().splitlines()) if is_pasted else text.strip("\n")
        for text, is_pasted in _tagged_parts(message)
    )
    return "\n".join(filter(str.strip, parts))


def _tagged_parts(message: str) -> Iterator[tuple[str, bool]]:
    """A paste can hold a forged closing tag, but the real one comes after it: so the last with its ID counts."""
    tags = list(_TAG.finditer(message))
    last_closing = {tag[2].strip(): tag.end() for tag in tags if tag[1]}
    done = 0
    for tag in tags:
        if tag.start() >= done:
            start = done if tag[1] else tag.start()
            end = last_closing.get(tag[2].strip(), 0)
            yield message[done:start], False
            done = end if end >= tag.end() else len(message)
            yield _TAG.sub(" ", message[start:done]), True
    yield message[done:], False


def without_quotations(text: str) -> str:
    """Of the same length, with whatever stands in quotation marks or backticks blanked out."""
    return _QUOTATION.sub(lambda found: re.sub(r".", _FILLER, found[0]), text)


def without_quoted_sentences(text: str) -> str:
    """With an ellipsis for each quotation that is longer than a name or a command."""
    return _QUOTATION.sub(
        lambda found: "…" if len(found[0].split()) > 2 or len(found[0]) > 60 else found[0], text
    )


def is_task(sentence: str) -> bool:
    return bool(_TASK.match(sentence))


def sentences_of(line: str) -> list[str]:
    """A full stop within a quotation ends none."""
    return [line[slice(*found.span())].strip() for found in _SENTENCE.finditer(without_quotations(line))]


def typed_lines(message: str) -> list[str]:
    """The lines, or beginnings of lines, that are the person's own words, without their bullets."""
    lines = _lines(message)
    is_long = sum(line != _BLOCK for line in lines) > _MOST_LINES
    typed: list[str] = []
    for place, whole in enumerate(lines):
        if whole == _BLOCK:
            continue
        line = whole[bullet.end() :] if (bullet := _BULLET.match(whole)) else whole
        following = next(iter(lines[place + 1 :]), None)
        if len(line) > _LONGEST_LINE or (is_long and place >= _MOST_LINES) or _looks_pasted(line):
            return _opening_request(typed)
        line = line.strip()
        own, is_cut = _before_any_paste(line, following)
        is_first = place == 0 or lines[place - 1] == _BLOCK
        announces = following is not None and (is_cut or _announces_paste(line))
        is_own_list = bool(bullet and typed and _OWN_LABEL.fullmatch(typed[0].rstrip(":：")))
        if not (
            is_own_list
            or _speaks_to_agent(line)
            or (is_first and (announces or _stands_alone(line, following)))
        ):
            return typed if _introduces(line, following) else _opening_request(typed)
        if own is None:
            return typed if _BLOCK in lines else []
        typed += [own] if own else []
        if (is_cut or announces) and following != _BLOCK:
            break
    return typed


def is_all_typed(message: str) -> bool:
    """Whether it has no paste, and quotes no sentence."""
    typed, whole = typed_lines(message), (_BULLET.sub("", line, 1) for line in message.splitlines())
    is_whole = re.findall(r"\w+", " ".join(typed)) == re.findall(r"\w+", " ".join(whole))
    return is_whole and without_quoted_sentences(message) == message


def _opening_request(typed: list[str]) -> list[str]:
    """What is still sure once a paste shows that nothing announced: it may have begun on any earlier line."""
    return typed[:1] if typed and any(map(is_task, sentences_of(typed[0]))) else []


def _looks_pasted(line: str) -> bool:
    plain = without_quotations(line)
    signs = (_MACHINE_MADE, _TO_ANY_AGENT, _TO_THE_PUBLIC)
    return bool(_LETTER.match(plain.strip())) or any(sign.search(plain) for sign in signs)


def _introduces(line: str, following: str | None) -> bool:
    """Whether it is such as "Here is the log:", so that the paste starts after it."""
    return following == _BLOCK or (
        following is not None and line.endswith(":") and bool(_REPORTS.search(line))
    )


def _lines(message: str) -> list[str]:
    """Those that aren't blank, with _BLOCK for each tagged paste, code block and run of quoted lines."""
    text = with_pastes_quoted(message.replace(_BLOCK, ""))
    text = _QUOTED_LINES.sub(f"{_BLOCK}\n", text)
    if fences := list(_FENCE.finditer(text)):
        rest = "" if len(fences) % 2 else text[fences[-1].end() :]
        text = f"{text[: fences[0].start()]}\n{_BLOCK}\n{rest}"
    text = _QUOTATION.sub(lambda found: " ".join(found[0].splitlines()), text)
    return [line for line in text.splitlines() if line.strip()]


def _speaks_to_agent(line: str) -> bool:
    return bool(is_task(line) or _TO_THE_AGENT.match(line) or _OWN_LABEL.fullmatch(_COLON.split(line)[0]))


def _stands_alone(line: str, following: str | None) -> bool:
    """Whether it is no heading of what follows."""
    return following in (None, _BLOCK) or line.endswith((*".!。！",))


def _announces_paste(line: str) -> bool:
    plain = without_quotations(line)
    if _OWN_LABEL.fullmatch(plain.rstrip(":：")):
        return False
    # "Never log tokens" points at nothing.
    others = [sentence for sentence in sentences_of(plain) if not _OWN_RULE.match(sentence)]
    return plain.endswith((":", "：")) or any(
        _POINTS_BELOW.search(sentence) or _ASKS_ABOUT_TEXT.search(sentence) for sentence in others
    )


def _before_any_paste(line: str, following: str | None) -> tuple[str | None, bool]:
    """The line up to where a paste may start in it, and whether one does. None if it ends by pointing back."""
    plain = without_quotations(line)
    for found in _SENTENCE.finditer(plain):
        sentence = found[0].strip()
        colon = _COLON.search(sentence)
        is_own = _OWN_RULE.match(sentence) and not (colon and _POINTS_BELOW.search(sentence[: colon.start()]))
        if _REPORTS.search(sentence) and not (_SELF_QUOTED.search(sentence) or (is_own and not colon)):
            return line[: found.start()].strip(), True
        if colon and not (_OWN_LABEL.fullmatch(sentence[: colon.start()]) or is_own):
            is_kept = is_task(sentence) or colon.end() == len(sentence)
            return line[: found.start() + colon.start() * is_kept].strip(), True
        if _ASKS_ABOUT_TEXT.search(sentence) and following != _BLOCK and not is_own:
            if _GOES_ON.match(plain, found.end()):
                continue
            if following is None and found.end() == len(plain):
                return None, True
            return line[: found.start()].strip(), True
    return line, False
