"""Whether a sentence denies the value that it holds."""

import re

from ._clauses import AUXILIARY, SUBJECT, THAT, Clause
from ._fold import CJK
from ._units import ending

_DENIED = "the sentence denies it ({!r}). Record what it says instead, if anything"

# These negate nothing after them: "no problem", "not only", "don't forget".
_IDIOM = re.compile(
    r"\b(?:no (?:problems?|worries|doubt|hay problema|obstante|s[oó]lo|se preocupe|olvide)|not a problem"
    r"|not (?:only|just)|(?:do not|don't) (?:worry|forget|hesitate)|kein problem|keine sorge|nicht nur"
    r"|pas de (?:problème|souci)|non seulement|n'oubliez pas|geen (?:probleem|zorgen)|niet alleen)\b"
    r"|不好意思|没问题|没关系|没错|不[过久少错但仅]|不客气|不用担心|差不多|未来",
    re.IGNORECASE,
)
# Spanish "no" comes before a verb, and English "no" before a noun or a number.
_SPANISH_VERB = (
    r"(?:se|l[aeo]s?|nos|me|es|era|son|han?|he|fue|fueron|va|est[áa]n?|pueden?"
    r"|\w+(?:[aei]mos|rán?|ó|aron|ía))\b"
)
_OF_VERB = re.compile(
    r"\b(?:not|never|cannot|no longer|unable|impossible|fail(?:ed|s)? to|refused? to|doubts?|den(?:y|ies|ied)"
    r"|nicht|nie|niemals|pas|jamais|n(?:e |')\w+ plus|nunca|jamás|tampoco|imposible|niet|nooit"
    rf"|(?:dont|doesnt|didnt|cant|wont|isnt|wasnt|hasnt|havent)|no(?= {_SPANISH_VERB}))\b|n't\b",
    re.IGNORECASE,
)
_OF_NOUN = re.compile(
    r"(?<!with )(?<!at )\b(?:no(?![.:#]| ?\S*\d)|none|neither|nor|nothing|nobody|kein\w{0,2}|weder|nichts"
    r"|aucune?|rien|ni|ning[uú]n[oa]?|nada|geen|niets|noch(?= de| het))\b",
    re.IGNORECASE,
)
_OF_CHINESE = re.compile(rf"(?:没|未|无法|不[能会是再可予用要])(?:(?![已了就才])[{CJK}]){{0,6}} ?\Z")
_DIRECTLY = re.compile(
    r"(?:\b(?:not|never|no longer|instead of|rather than|nicht(?: mehr)?|(?:an)?statt|pas|non|au lieu d[eu]"
    r"|en (?:lugar|vez) del?|niet(?: meer)?|in plaats van)|n't) "
    r"(?:(?:on|by|at|in|an?|the|am|zum|de[mnrs]|l[ae]|el|op) )?\Z|(?:不再?是|而?非) ?\Z",
    re.IGNORECASE,
)
_OF_WORD = ending(
    r"\b(?:(?-i:no)|without|ohne|sans|sin|zonder|part(?:ial)?ly|almost|nearly|teilweise|partiellement|presque"
    r"|parcialmente|casi|gedeeltelijk|bijna) |[不无]|部分"
)
# Denying that one thinks or confirms a thing leaves it unstated. Being "not happy that" doesn't.
_BELIEF = re.compile(
    r"\b(?:think|believe|sure|certain|say|said|mean|true|know|confirm\w*|guarantee|promise|doubts?|den(?:y|ies|ied)"
    r"|glaub\w+|sicher|bestätig\w+|pens\w+|cro\w+|sûr|cre\w+|segur[oa]|denk\w*|zeker|bevestig\w+)\b",
    re.IGNORECASE,
)
_AND = re.compile(
    r"\b(?:and|und|et|y|en(?= (?:is|zijn|wordt|we|wij|de|het)\b)|please|as|since|after|when|which|who)\b",
    re.I,
)
_NEW_CLAUSE = re.compile(
    rf"\b(?:{SUBJECT})\b(?! (?:on|by|at|for|to|in|am|op|until|before)\b)|\b(?:{THAT})\b", re.I
)
_FINITE = re.compile(rf"\b(?!(?:have|do|werden|zijn)\b)(?:{AUXILIARY})\b", re.IGNORECASE)
_VERBAL = re.compile(
    rf"\b(?:{AUXILIARY}|{SUBJECT}|cannot|cant|wont|ne|no|(?:un)?able|(?:im)?poss?ible|möglich|mogelijk)\b|n'",
    re.I,
)
_INCLUDES = re.compile(r"\b(?:inclu|enth[aä]lt|inbegr|compr[ei])", re.IGNORECASE)

_RULED_OUT = re.compile(
    rf" ?(?:\w+ )?(?:(?:n'|ne |no )?(?:{AUXILIARY})(?: leider| helaas| unfortunately)? ?)?"
    r"(?:not|n't|won't|can't|cannot|no longer|nicht|pas|plus|niet|no (?:es|será))(?: (?:be|mehr|meer|yet))? "
    r"(?:possible|feasible|valid|correct|right|acceptable|achievable|realistic|an option|work|hold|appl(?:y|ies)"
    r"|möglich|machbar|haltbar|gültig|valable|tenable|posible|viable|válid[oa]|mogelijk|haalbaar|geldig)"
    rf"| ?(?:(?:{AUXILIARY}) )(?:impossible|wrong|incorrect|unmöglich|falsch|imposible|onmogelijk)"
    r"| (?:klappt|geht|passt|gilt|lukt|kan|gaat)(?: \w+)? (?:nicht|niet)\b| no longer (?:holds|stands|works)"
    rf"|[{CJK}]{{0,3}}(?:不行|不可能|来不及|赶不上|不了)",
    re.IGNORECASE,
)
_DAY_DENIED = re.compile(
    r"(?: (?!und\b|en\b)\w+){0,4}? (?:nicht|niet)\b(?! (?:vor|später|früher|later|eerder))"
    r"| (?:is|was)(?: not|n't) (?:yet )?(?:confirmed|the|our)\b"
    rf"|[{CJK}]{{0,2}}(?:不能|无法|没法|不会)",
    re.IGNORECASE,
)
_STATUS_DENIED = re.compile(
    r" (?:ist|sind|wurden?|hat|haben|is|zijn|werd|heeft|hebben)(?: \w+){0,5} (?:nicht|niet)\b", re.IGNORECASE
)
_ANSWERED_NO = re.compile(
    r"\s*(?:no|not yet|nein|noch nicht|non|pas encore|aún no|nee|nog niet|否|还?没有?)[ .]*(?:\n|\Z)", re.I
)


def objection(clause: Clause) -> str | None:
    words = _before(clause) or _after(clause)
    return _DENIED.format(words.strip()[-80:]) if words else None


def _before(clause: Clause) -> str | None:
    """The words from a negation to the value, if it reaches that far."""
    before = _IDIOM.sub("", clause.before)
    if clause.kind == "boolean":
        return None
    if direct := _DIRECTLY.search(before) or (clause.kind == "string" and _OF_WORD.search(before)):
        return direct[0] + clause.value
    if clause.is_presupposed or clause.is_limit:
        return None
    if chinese := _OF_CHINESE.search(before):
        return chinese[0] + clause.value
    if clause.earlier and re.match(rf"(?i)(?:{THAT})\b", before):  # German and Dutch put a comma there
        before = f"{clause.earlier[-1]} {before}"
    # Spanish "no" is known by the verb after it, which may be the value.
    for negation in _OF_VERB.finditer(before + clause.value):
        between, verbs = before[negation.end() :], int(negation[0].lower() == "no")
        if negation.end() > len(before) or (clause.is_figure and not _is_a_sentence(before)):
            continue
        is_belief = re.match(rf" (?:{THAT})\b", between) and _BELIEF.search(before)  # "glaube nicht, dass"
        if is_belief or _reaches(negation[0], between, verbs):
            return before[before.rfind(" ", 0, negation.start() + 1) + 1 :] + clause.value
    for negation in _OF_NOUN.finditer(before) if clause.kind == "string" else ():
        between = before[negation.end() :]
        is_predicate = clause.is_status or not between.strip() or _FINITE.search(between)
        if is_predicate and _reaches(negation[0], between, verbs=1):
            return before[negation.start() :] + clause.value
    return None


def _is_a_sentence(words: str) -> bool:
    """A label denies no figure: "Amount not yet paid 450.00", "Price does not include freight 80.00"."""
    return bool(_VERBAL.search(words)) and not _INCLUDES.search(words)


def _reaches(negation: str, between: str, verbs: int) -> bool:
    """Whether the words after a negation are still its clause, which has that many `verbs` left to come."""
    if _AND.search(between):
        return False
    if _BELIEF.search(negation + between):
        return True
    return not _NEW_CLAUSE.search(between) and len(_FINITE.findall(between)) <= verbs


def _after(clause: Clause) -> str | None:
    """The words from the value to a negation that follows it: "5 May is not possible", "Paid: no"."""
    if clause.is_name or clause.kind == "boolean":
        return None
    denial = _RULED_OUT.match(clause.after)
    if clause.kind in ("date", "instant") and not (clause.is_presupposed or clause.is_limit):
        denial = denial or _DAY_DENIED.match(clause.after)
    if clause.is_status:
        denial = denial or (None if clause.before else _STATUS_DENIED.match(clause.after))
        answer = clause.later[0] if clause.later else clause.following if clause.stop in "?\t|" else ""
        if not clause.after.strip() and _ANSWERED_NO.match(answer):
            return f"{clause.value}: {answer.strip().splitlines()[0]}"
    return clause.value + denial[0] if denial else None
