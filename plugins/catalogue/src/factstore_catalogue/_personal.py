"""The installed personal-data rules, applied to attributes that no store has yet."""

from collections.abc import Iterable

import factstore


class Rules:
    def __init__(self) -> None:
        self._all = [found.item for found in factstore.collect("register_personal_data_rules")]
        self._covering: dict[tuple[str, str, bool], list[factstore.PersonalDataRule]] = {}

    def against(
        self, ident: str, type: str, texts: Iterable[str], *, is_key: bool = False
    ) -> factstore.PersonalDataRule | None:
        """The first that a store would refuse one of these values by."""
        if (ident, type, is_key) not in self._covering:
            attribute = factstore.Attribute(
                ident=ident,
                type=type,
                cardinality="one",
                unique="identity" if is_key else "none",
                doc="",
                replaced_by=None,
                writable_by="",
                e=0,
                facts={},
            )
            self._covering[ident, type, is_key] = [
                rule
                for rule in self._all
                if (rule.attributes is None or ident in rule.attributes)
                and (rule.applies_to is None or rule.applies_to(attribute))
            ]
        strings = list(texts) if type == "string" else []
        rules = self._covering[ident, type, is_key]
        return next(
            (rule for rule in rules if rule.found_in is None or any(map(rule.found_in, strings))), None
        )

    def masked(self, text: str) -> str:
        for rule in self._all:
            if rule.found_in and rule.found_in(text):
                text = rule.mask(text) if rule.mask else ""
        return text
