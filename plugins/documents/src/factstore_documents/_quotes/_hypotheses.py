"""Whether a sentence only asks about a value, supposes it, or expects it."""

import re

from ._clauses import AUXILIARY, MODAL, SUBJECT, THAT, Clause
from ._fold import CJK
from ._units import ending

_ASKED = "the sentence only asks about it. Quote the answer, if there is one, or leave the value out"
_SUPPOSED = "it depends on a condition ({!r}). Quote where it is said to hold, or leave the value out"
_EXPECTED = "the sentence says that it is still to come ({!r}). Record what holds now, or leave the value out"

_LEAD = r"\W*(?:(?:and|or|but|so|also|please|und|aber|et|mais|en|maar) )?"
# These are questions even without their mark.
_ASKS = re.compile(
    rf"{_LEAD}(?:(?:can|could|would|will|shall|did|do|does|is|are|has|have)(?:n't)? (?:you|u|we|i)\b"
    r"|(?:is|has|does|did) it\b"
    r"|(?:any chance|(?:what|how) about|est-ce qu|könnten sie|(?:pouv|pourri|av)ez-vous|zou u)\b)",
    re.IGNORECASE,
)
_ASKS_FIRST = re.compile(
    r"\W*(?:können sie|kunt u|kun je|kunnen jullie)\b", re.IGNORECASE
)  # else after a clause
_INVERTED = re.compile(
    rf"{_LEAD}(?:(?:when|why|what|how|who|wann|warum|wanneer) )?(?:{AUXILIARY}|\w+-[nv]ous)\b", re.I
)
_WANTS_TO_KNOW = re.compile(
    r"\b(?:whether|(?-i:ob)|(?:know|check|ask|confirm|advise|see|wonder\w*|tell (?:me|us)) if|(?:weten|vragen) of"
    r"|(?:please|kindly|pls) (?:confirm|verify)(?: (?:that\b|the \w+ (?:is|of) \Z|(?:the )?(?:et[ad] )?\Z))"
    r"|(?:merci de|veuillez) confirmer (?:que|l[ae] \Z))"
    r"|是否|能否|可否|是不是|有没有|能不能|可不可以|请问",
    re.IGNORECASE,
)
_ASKS_LAST = re.compile(r"(?:[吗嗎]|了没有?|行不行|好不好|可不可以)\W*\Z")
_INFORMS = re.compile(
    r"\b(?:note|noted|aware|remind\w*|did you know|beachten|noter)\b"
    r"|\A(?:because|weil|denn|parce|car|porque|omdat|因为)",
    re.IGNORECASE,
)
# A tag that asks whether the sentence is true. One that asks for consent, such as "OK?", leaves it stated.
_CHECKING_TAG = re.compile(
    r"\W*(?:(?:is (?:that|this) )?(?:right|correct)|(?:is|was|has|does|did)n't it|yes|no|richtig|stimmt(?: das|'s)?"
    r"|n'est-ce pas|c'est (?:bien )?ça|non|verdad|cierto|correcto|toch|klopt(?: dat)?|(?:or|oder|ou|o|of)\b.*"
    r"|[对是][吗吧]|对不对)\W*",
    re.IGNORECASE,
)
_CONSENT_TAG = re.compile(r"\b(?:is|are|will be)\b.* (?:ok|okay|alright)\W*\Z", re.IGNORECASE)
_ANSWERED_YES = re.compile(r"\s*(?:yes|ja|oui|s[ií]|是的?)\b", re.IGNORECASE)

_IF = re.compile(
    r"\b(?:(?P<unless>unless|even if|es sei denn|à moins qu|sauf si|a menos que|tenzij)|if|providing that"
    r"|provided(?= that|(?<!\w provided) (?:the|we|you|it)\b)"
    r"|assuming|suppos(?:e|ing)|in case(?! of)|in the event|as long as|on condition|wenn|sofern"
    r"|falls(?= (?:sie|wir|d(?:er|ie|as)|es|ihr\w*|nicht|eine?|sich)\b)|(?-i:[sS]i)(?= \w)|s'ils?|à condition"
    r"|siempre que|en caso de que|indien|mits|als(?= (?:u|j[ei]j?|jullie|w[ei]j?|ik|de|het|er|dit|dat|alles)\b))\b"
    r"|\A\W*(?:should(?! be| have| arrive| ship)|sollten?|mocht(?:en)?)\b|如果|假如|要是|倘若|若(?!干)|一旦|只要|除非",
    re.IGNORECASE,
)
# These are conditions only while they look ahead: "once it is paid", but not "when it was paid".
_WHEN = re.compile(
    r"\b(?:(?:(?<!at )once(?! again| more)|when|as soon as|after|until|before)"
    r"(?= \Z| (?:\w+ ){0,4}(?:is|are|has|have|gets?)\b| (?:you|we|they|it) (?!\w+ed\b|was|were|had|got|paid|sent|left))"
    r"|sobald|dès qu|une fois|(?:lorsque|quand)(?=.* ser(?:a|ont))|en cuanto|una vez|tan pronto"
    r"|cuando(?=.* (?:estén?|sean?|hayan?)\b)|zodra|wanneer)|等(?![级于])",
    re.IGNORECASE,
)
_AFTERWARDS = re.compile(rf"[之以]?后(?![{CJK}]*[已了])|的话")
_THEN = re.compile(
    rf"(?:\S+ ){{2}}(?<!that )(?:then|please|dann|alors|entonces|dan|(?:{SUBJECT}) (?!on|by|at|for|to|in)\w+)\b|[就则]"
    r"|\A (?:any|so|needed|necessary|required|applicable|possible)\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\b(?:questions?|queries|like|wish|want|prefer|need|needed|ok|okay|fine|suits?|any|anything|possible|applicable"
    r"|fragen|möchten|wünschen|souhaitez|plaît|preguntas?|dudas?|desea|vragen|wilt)\b|问题|疑问",
    re.IGNORECASE,
)
_PREDICTS = re.compile(
    rf"\b(?:{MODAL}|\w+(?:[ei]r(?:ons|ait|ont)|[aei]r(?:emos|án?|ía)))\b|'ll\b|'d\b|可以|[能会将就]",
    re.IGNORECASE,
)
_TO_COME = ending(
    r"(?:\b(?:to|will|would|shall|should|must|can|could|may|might)|'ll)(?: \w+ly| soon| then| also)?"
    r" (?:be|get)(?: \w+ly)? "
    r"|\b(?:hope|assume|expect|awaiting|pending)\b(?:(?!\band\b).)*"
    r"|\b(?:ser(?:a|ont)|serán?|être|ser|estarán?)(?: \w+ment(?:e)?| bientôt)? "
    r"|\b(?:muss|müssen|soll|sollen|zal|zullen|moet|moeten|(?:wird|werden|wordt|worden) (?:morgen|noch|nog"
    r"|bald|nächste\w*|volgende|binnenkort))\b(?:(?!\b(?:und|en)\b).)*"
    rf"|(?:将|(?<![展机开])会|待|准备|计划|预计|安排|明天|下周)(?:(?![已了])[{CJK}\d]){{0,6}}"
)


def objection(clause: Clause) -> str | None:
    if clause.is_presupposed:
        return None
    if _is_asked(clause):
        return _ASKED
    if clause.kind == "boolean":
        return None
    if condition := _condition_around(clause) or _condition_beside(clause):
        return _SUPPOSED.format(condition.strip()[:80])
    to_come = clause.is_status and not clause.after.startswith("了") and _TO_COME.search(clause.before)
    return _EXPECTED.format(to_come[0][-60:] + clause.value) if to_come else None


def _is_asked(clause: Clause) -> bool:
    before, earlier = clause.before, clause.earlier
    if clause.kind == "string" and not before and (_ASKS.match(clause.value) or "?" in clause.value):
        return False  # the value is the question itself
    if _INFORMS.search(before) or (clause.stop == "?" and _ANSWERED_YES.match(clause.following)):
        return False
    if _ASKS.match(before) or (not earlier and _ASKS_FIRST.match(before)) or _WANTS_TO_KNOW.search(before):
        return True
    if _ASKS_LAST.search(clause.after) or "¿" in before:
        return True
    is_tagged = bool(clause.later and _CHECKING_TAG.fullmatch(clause.later[-1]))
    if "?" not in clause.stop:
        return is_tagged and bool(re.search("[吗吧]", clause.later[-1]))
    if earlier and re.match(rf"(?i)(?:{THAT})\b", before) and _INFORMS.search(earlier[-1]):
        return False
    if not clause.later:
        return bool(_INVERTED.match(before)) or not _CONSENT_TAG.search(before + clause.after)
    opening = [*earlier, before][0]
    is_inverted = _INVERTED.match(opening) and not re.match(
        rf"(?i)\W*(?:{MODAL}) (?:be|ship|send)\b", opening
    )
    return bool(is_inverted) or any(_ASKS.match(each) or "¿" in each for each in earlier) or is_tagged


def _condition_around(clause: Clause) -> str | None:
    """The condition that the value is a part of: "once it is paid"."""
    if clause.is_status and (afterwards := _AFTERWARDS.match(clause.after)):
        return clause.value + afterwards[0]
    for pattern in (_IF, _WHEN) if clause.kind == "string" else (_IF,):
        # A word such as "si" is known by the next one, which may be the value.
        for opening in pattern.finditer(clause.before if pattern is _WHEN else clause.before + clause.value):
            if opening.end() <= len(clause.before) and not _THEN.search(clause.before[opening.end() :]):
                return clause.before[opening.start() :] + clause.value
    return None


def _condition_beside(clause: Clause) -> str | None:
    """The condition that a status, a forecast, or a figure after "If …," depends on."""
    own = clause.before + clause.after
    is_led = (
        clause.is_figure
        and not clause.is_limit
        and any(_IF.match(part.strip()) for part in clause.earlier[-2:])
    )
    if clause.is_attribute or not (is_led or clause.is_status or _PREDICTS.search(own)):
        return None
    if re.search(r"(?i)\b(?:was|were|been|wurden?|été|fue|werd)\b|已", clause.before):  # it has happened
        return None
    for part in (*clause.earlier[-2:], clause.before, clause.after, *clause.later[:1]):
        opening = _IF.search(part) or _WHEN.search(part)
        if not opening or _COURTESY.search(part, opening.end()):
            continue
        # What holds "unless" something happens does hold, but "Unless you pay, it is cancelled" is a threat.
        if opening.groupdict().get("unless") and not (clause.is_status and part in clause.earlier):
            continue
        # In "It ships today, if it is late call us" the condition has a main clause of its own.
        is_later = bool(clause.later) and part is clause.later[0]
        if not (
            is_later and (clause.later[1:] or opening.start() > 1 or _THEN.search(part[opening.end() :]))
        ):
            return part[opening.start() :]
    return None
