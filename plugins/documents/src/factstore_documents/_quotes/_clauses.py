"""The sentence and the clause that a value stands in, which count whatever the quote leaves out."""

import re
from dataclasses import dataclass

from ._calendar import UNTIL
from ._fold import CJK
from ._marks import BOX, STRUCK
from ._units import CURRENCY, UNITS, ending

# Words of English, German, French, Spanish and Dutch, in that order.
SUBJECT = r"i|we|you|he|she|they|it|there|ich|wir|sie|je|nous|vous|il|elle|ils|ik|wij|u|jullie"
MODAL = (
    r"will|would|shall|should|can|could|must|(?-i:may)|might|wird|werden|würden?|kann|können|könnten?|soll(?:en)?"
    r"|muss|müssen|ser(?:a|ont|ait)|peut|pouvons|pourr\w+|doit|serán?|sería|pued(?:e|en)|pod(?:emos|r\w+)|deben?"
    r"|zal|zullen|zou(?:den)?|kan|kunnen|moet(?:en)?"
)
AUXILIARY = (
    rf"{MODAL}|is|are|was|were|has|have|had|do|does|did|ist|sind|war(?:en)?|wurden?|hat|haben|est|sont|était|ont"
    r"|avons|es|son|están?|fue(?:ron)?|han?|hemos|zijn|werd(?:en)?|wordt|heeft|hebben"
)
DEFINITE = (
    r"the|our|your|their|its|my|this|these|those|de[rmn]|die|das|unser\w*|ihr\w*|l[ae]s?|[nv]otre|[nv]os|ce(?:tte)?"
    r"|el|los|nuestr[oa]s?|sus?|het|uw|onze"
)
THAT = r"that|dass|que|qu'|dat"

_REACH = 300
# A stop after a short word may be an abbreviation's, and one after a day's number is German.
_SENTENCE_END = re.compile(
    r"(?<!\b(?i:no|nr|co|ca|mr|ms|dr|st|rs))(?<!\b(?i:ltd|inc|ref|mrs|qty|bzw|etc))(?<!\b[A-Za-z])(?<!approx)"
    r"(?:(?<!\b\d)(?<!\b\d\d)(?<!\b[A-Z][a-z]{2})\.(?=\s)|\.(?=\s+[^\s\da-z])(?!\s+(?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug"
    r"|Sep|Okt|Nov|Dez)))"
    rf"|[.!?;]+(?=\s*\Z)|[!?;]+(?=[\s\"'){CJK}])|[。\t|]|(?<=\S) {{3,}}|{BOX.pattern}|\n"
)
_CLAUSE_END = re.compile(
    r"(?<!\d)[,，]|[,，](?!\d|\s?(?:19|20)\d\d\b)|:(?!\d\d\b)|[()]|(?<!\d) -+ |—| - (?=\D)"
    r"|\b(?=(?:but|however|so|because|although|though|therefore|aber|sondern|jedoch|weil|denn|deshalb|daher|mais|car"
    r"|donc|parce|pero|sino|porque|maar|dus|omdat|want(?= (?:de|het|wij|we)))\s)|(?=但|不过|可是|而是|所以|因为)",
    re.IGNORECASE,
)
_GOES_ON = ending(
    rf"\b(?-i:{AUXILIARY}|{DEFINITE}|{SUBJECT}|{THAT}|not|never|no longer|been|be|an?|on|by|of|to|for|if|and|or|once"
    r"|nicht|am|zum|pas|été|niet|op)|n't|[不未没]|没有"
)
_BOUND = ending(
    r"\b(?:until|till|before|after|since|than|exceed\w*|beyond|over|under|above|below|from|vor|nach|seit|ab"
    r"|als|avant|après|depuis|antes del?|después del?|desde|hasta|sinds|vóór|vanaf|dan)"
    r"(?: (?:the|dem|le|el))? |[早晚迟少低高]于|超过"
)
_ATTRIBUTE = ending(
    r"\b(?:of|dated|worth|vom|von|über|du|de|del|van)(?: the)? "
    rf"|\b(?:invoice|order|payment|deposit|quote|bill)(?: \S*\d\S*)? (?:for|at) "
    # "the goods we shipped on", "die am"
    rf"|\b(?:{DEFINITE}) (?:\w+ ){{1,2}}(?:(?:that|which) )?(?:(?:we|you|i) )(?:\w+ed|sent|paid) (?:on )?"
    rf"|\b(?:{DEFINITE}) \w+ (?:due|issued|placed) (?:on )?|\A(?:der|die|das) am "
)
_NAMES_THE_VALUE = re.compile(
    r"\b(?:et[ad]|date|deadline|price|\w*termin|\w*datum|preis|délai|prix|fecha|precio|prijs) (?:\w+ )?\Z"
    r"|\b(?:confirm|accept|agree|bestätig|akzept|acept|bevestig)",
    re.IGNORECASE,
)
_INDEFINITE = ending(r"\b(?:an?|eine?[nm]?|une?|una|een) (?:\w+ ){1,3}")
_DEFINITE_BEFORE = ending(rf"\b(?:{DEFINITE}) ")
_ABOUT = ending(
    rf"\b(?:of|for|about|with|on|in|für|von|mit|pour|de|sur|para|sobre|voor|van|over) (?:{DEFINITE}) "
)
_AMOUNT_BEFORE = ending(rf"{CURRENCY} ?|\d[\d.,]* ?")
_RANGE_BEFORE = ending(rf"\d(?:\w{{0,2}}|\.? \w+){UNTIL}")
_DAY_RANGE = re.compile(rf"\d\w{{0,2}}(?!-\d+-){UNTIL}\d")
_PARTICIPLE = re.compile(
    r"\w+(?:ed|ée?s?|[ai]d[oa]s?|iert)|(?:an|ab|aus|ein|frei|af|goed|vrij)?(?:ge|be|ver|er|ont)\w{3,}(?:[td]|en)"
    r"|paid|sent|sold|done|made|ready|complete|prête?s?|list[oa]s?|fertig|klaar|gereed"
    r"|已?(?:发[货出]|出货|付[款清]?|支付|确认|完成|到[货账港]|取消|交[付货]|批准|合格|通过|收到)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clause:
    """`before` and `after` are the rest of the value's clause, `earlier` and `later` the sentence's other clauses."""

    kind: str
    earlier: list[str]
    before: str
    value: str
    after: str
    later: list[str]
    stop: str  # the mark that ends the sentence
    following: str  # the start of what comes after that

    @classmethod
    def around(cls, text: str, start: int, end: int, kind: str) -> "Clause":
        first = max(start - _REACH, 0)
        window = text[first : end + _REACH]
        start, end = start - first, end - first
        stops = [stop for stop in _SENTENCE_END.finditer(window) if not is_wrap(window, stop.start())]
        opening = max((stop.end() for stop in stops if stop.end() <= start), default=0)
        closing = next((stop for stop in stops if stop.end() >= end), None)
        *earlier, before = _CLAUSE_END.split(_tidy(window[opening:start]))
        after, *later = _CLAUSE_END.split(_tidy(window[end : closing.start() if closing else None]))
        if kind in ("decimal", "currency"):  # "not USD 450" is "not 450"
            before = _AMOUNT_BEFORE.sub("", before)
            after = re.sub(rf"(?i)\A ?(?:\d[\d.,]*|{CURRENCY}|{UNITS})", "", after)
        stop, following = (closing[0], window[closing.end() :][:30]) if closing else ("", "")
        earlier, later = ([clause for clause in clauses if clause.strip()] for clauses in (earlier, later))
        return cls(kind, earlier, before.lstrip(), _tidy(window[start:end]), after, later, stop, following)

    @property
    def is_figure(self) -> bool:
        return self.kind in ("decimal", "date", "instant", "currency")

    @property
    def is_name(self) -> bool:
        """A question or a denial takes names for granted: "Has PO-7 not shipped?" """
        return self.kind in ("identifier", "name")

    @property
    def is_status(self) -> bool:
        """Whether the value says that something has been done, as "paid" does."""
        return self.kind == "string" and bool(_PARTICIPLE.fullmatch("".join(self.value.split()[:1])))

    @property
    def is_limit(self) -> bool:
        """As in "not before 5 May" or "no pick-ups from 12 to 19 May", where the figure itself holds."""
        is_range = _RANGE_BEFORE.search(self.before) or _DAY_RANGE.search(self.value + self.after[:12])
        is_period = self.kind == "date" and is_range and not re.fullmatch(r"[\d-]{8,10}", self.value)
        return self.is_figure and bool(is_period or _BOUND.search(self.before))

    @property
    def is_attribute(self) -> bool:
        """Whether the figure describes a noun, as in "a fee of 25.00"."""
        return self.is_figure and bool(_ATTRIBUTE.search(self.before))

    @property
    def is_presupposed(self) -> bool:
        """Whether the sentence takes the value for granted, as "Did you get our invoice of 3 March?" does."""
        if not self.is_figure:
            return self.is_name or bool(_ABOUT.search(self.before) and re.match(r" \w", self.after))
        if _NAMES_THE_VALUE.search(self.before) or _INDEFINITE.search(self.before):
            return False
        is_described = self.kind in ("decimal", "currency") and _DEFINITE_BEFORE.search(self.before)
        return self.is_attribute or bool(is_described) or self.after.startswith("的")


def _tidy(text: str) -> str:
    return re.sub(rf"[\s{STRUCK}]+", " ", text)


def is_wrap(text: str, at: int) -> bool:
    """Whether there is a line break at this offset that only wraps a sentence."""
    if text[at] != "\n":
        return False
    line = text[text.rfind("\n", 0, at) + 1 : at].rstrip()
    following = text[at + 1 : at + 41].partition("\n")[0].strip()
    if not following or "\t" in line + following or re.match(r"[-*•]|\d+[.)] |[\w ]{1,20}:", following):
        return False
    is_prose = len(line) >= 50 and (following[0].islower() or (following[0].isdigit() and line[-1].islower()))
    is_lower = len(line) >= 25 and following[0].islower() and line[-1] == ","
    return is_prose or is_lower or bool(_GOES_ON.search(line[-20:]))
