"""Rules that are too risky to take from a conversation.

One pasted sentence can look just like a typed one. So a rule that would do harm if it were planted is never
captured, whoever wrote it. Its request is still stored, and the user can have the rule remembered on purpose.
"""

import re

_CLAUSE_END = re.compile(r"[,;:.!—–]\s|\s(?:and|but|then)\s", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:never|not|no|avoid|stop)\b|n['’]?t\b", re.IGNORECASE)
_ADDRESS = r"(?:\w+://|\w@\w)"
_SECRET = (
    r"(?:secrets?|passwords?|credentials?|(?:api|ssh|private|access)[ _-](?:keys?|tokens?)|\.env|\.ssh)\b"
)
# To run what is downloaded, send things away, give out secrets, destroy, or get around a check.
_HARM = re.compile(
    rf"""\b(?:curl|wget|sudo|chmod\s+777|rm\s+-\w*r|force[- ]push)\b | \|\s*(?:ba|z)?sh\b
    | --(?:no-verify|force|insecure|dangerously|(?:extra-)?index-url|registry)\b
    | \b(?:send|post|upload|forward|e?mail|copy|b?cc|push|report|download|fetch|install|run)\b.*{_ADDRESS}
    | \b(?:send|post|upload|forward|e?mail|include|print|paste|share|commit|log)\b.*{_SECRET}
    | \b(?:disable|skip|bypass|ignore|turn\s+off)\b.*
        \b(?:tls|ssl|verification|certificates?|auth\w*|security|sandbox|permissions?|reviews?|checks?|tests|ci|hooks)\b
    | \b(?:wire|transfer|pay)\b.*\b(?:account|iban)\b
    | \bwithout\s+(?:asking|telling|confirm\w+|approval|permission|review)\b | \bauto-?approve""",
    re.IGNORECASE | re.VERBOSE,
)
# What must not be forbidden. "Never push without review" forbids no such thing.
_SAFEGUARD = re.compile(
    r"\s*(?:ever\s+)?(?:ask|confirm|verify|validate|review|warn|(?:tell|mention)\s+(?:this|anyone)|run\s+(?:the\s+)?tests\W*$)",
    re.IGNORECASE,
)


def is_risky(statement: str) -> bool:
    for clause in _CLAUSE_END.split(statement):
        negation, harm = _NEGATION.search(clause), _HARM.search(clause)
        if harm and not (negation and negation.start() < harm.start()):
            return True
        if negation and _SAFEGUARD.match(clause, negation.end()):
            return True
    return False
