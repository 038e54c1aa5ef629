"""Runs validators and personal-data rules on a call, and refuses what a missing one would have checked."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from .._model.errors import FactstoreError
from .._model.results import Attribute
from .._model.values import DECODERS, show
from .._plugins.calling import Contribution, collect
from .._plugins.extension import PersonalDataRule, PersonalDataSwitch, Validator
from .._plugins.manager import plugin_manager, warn_of
from .._reading.reader import Reader
from .._vocabulary.catalog import RequiredCheck, Vocabulary
from .batch import Batch
from .call import CREATING_LOOKUP, LOOKUP, Call
from .declared import declared_rules, declared_validators


def provided_checks(failed: set[str] | None = None) -> list[Contribution]:
    """The plugins' checks, without any that could not do their job. Their plugins are added to `failed`."""
    provided: dict[str, Contribution] = {}
    for hook, kind in (
        ("register_validators", Validator),
        ("register_personal_data_rules", PersonalDataRule),
    ):
        for found in collect(hook, failed):
            fault = _fault_in(found.item, kind)
            if fault is None and found.name in provided:
                fault = f"two checks are named {found.item.name}"
                del provided[found.name]  # both go, or one would run and count as the required check
            if fault is None:
                provided[found.name] = found
                continue
            warn_of(found.plugin, f"failed in {hook}", ValueError(fault))
            if failed is not None:
                failed.add(found.plugin)
    return list(provided.values())


def _fault_in(check: object, kind: type[Validator | PersonalDataRule]) -> str | None:
    if not isinstance(check, kind):
        return f"{show(check)} is not a {kind.__name__}"
    if check.attributes is None and kind is PersonalDataRule:
        return None
    if isinstance(check.attributes, str) or not isinstance(check.attributes, Collection):
        return f"the attributes of {check.name} must be a list of idents"
    if isinstance(check, Validator) and not (check.check_value or check.check_batch):
        return f"{check.name} has neither check_value nor check_batch"
    return None


def switch_in(attributes: Mapping[str, str]) -> PersonalDataSwitch | None:
    """The first switch that a store has, given who may write each of its attributes."""
    manager = plugin_manager()
    implementations = reversed(manager.hook.personal_data_switch.get_hookimpls())
    providers = [one.plugin for one in implementations if not (one.wrapper or one.hookwrapper)]
    for provider in providers:
        with _Running("personal_data_switch"):
            others = [other for other in providers if other is not provider]
            switch = manager.subset_hook_caller("personal_data_switch", others)()
            # In a store without the switch's pack, any writer could register an attribute of that name.
            if isinstance(switch, PersonalDataSwitch) and attributes.get(switch.attribute) == "owner":
                return switch
    return None


@dataclass
class _Plan:
    """The checks that apply to one attribute."""

    refusal: str | None = None  # of every value
    text_rules: list[tuple[str, Callable[[str], object], str]] = field(default_factory=list)
    value_checks: list[tuple[str, Callable[[Any], str | None]]] = field(default_factory=list)


class Checks:
    """The checks in force for one revision of a store's vocabulary."""

    def __init__(self, store: str, vocabulary: Vocabulary) -> None:
        self._store = store
        self._plugins = plugin_manager().list_name_plugin()  # kept alive, as `of` knows them by id
        self._switch = switch_in({ident: a.writable_by for ident, a in vocabulary.attributes.items()})
        loaded = {
            found.name: found.item for found in provided_checks() if found.pack in (None, *vocabulary.packs)
        }
        self._missing = [
            check for check in vocabulary.checks if not check.retired and check.name not in loaded
        ]
        self._rules = {rule.name: rule for rule in declared_rules(vocabulary)}
        self._rules |= {name: item for name, item in loaded.items() if isinstance(item, PersonalDataRule)}
        self._validators = [(name, item) for name, item in loaded.items() if isinstance(item, Validator)]
        self._validators += [(item.name, item) for item in declared_validators(vocabulary)]
        self._plans: dict[str, _Plan | None] = {}
        self._personal_messages: set[str] = set()

    @classmethod
    def of(cls, store: str, vocabulary: Vocabulary) -> "Checks":
        plugins = tuple((name, id(plugin)) for name, plugin in plugin_manager().list_name_plugin())
        return vocabulary.derived(("checks", plugins), lambda: cls(store, vocabulary))

    def run(self, call: Call, reader: Reader) -> dict[int, str]:
        """Adds to the call's problems. Returns, by slot, why some lookups may not create their entity."""
        plans = {p: plan for p, attribute in enumerate(call.attributes, 1) if (plan := self._plan(attribute))}
        refused_keys = self._check_values(call, plans) if plans else {}
        used = {attribute.ident for attribute in call.attributes}
        personal = self._holding_personal_data(call, refused_keys) if call.problems or refused_keys else ()
        for name, validator in self._validators:
            if validator.check_batch and not used.isdisjoint(validator.attributes):
                with _Running(name):
                    for index, message in validator.check_batch(Batch(call, reader)):
                        if not (isinstance(index, int | None) and isinstance(message, str)):
                            raise TypeError("check_batch must yield (index, message)")
                        # The validator's own message might repeat the value.
                        told = f"The check {name} refuses this fact." if index in personal else message
                        call.problems.append((index, told))
        return refused_keys

    def mask(self, text: str, ident: str | None) -> str:
        """`Store.mask_personal_data`. Whatever a rule still finds after masking costs the whole text."""
        if any(check.attributes is None for check in self._missing):
            return "[left out: a personal-data rule is missing here]"
        rules = [
            (name, rule.found_in, rule)
            for name, rule in self._rules.items()
            if rule.found_in and (rule.attributes is None or ident in rule.attributes)
        ]
        for name, found_in, rule in rules:
            with _Running(name):
                text = rule.mask(text) if rule.mask and found_in(text) else text
        for name, found_in, rule in rules:
            with _Running(name):
                if found_in(text):
                    return f"[left out: it holds {rule.what}]"
        return text

    def _holding_personal_data(self, call: Call, refused_keys: dict[int, str]) -> set[int | None]:
        """The input indexes of facts with personal data in their value or in a lookup."""
        slots = {slot for slot, message in refused_keys.items() if message in self._personal_messages}
        indexes = {index for index, message in call.problems if message in self._personal_messages}
        return indexes | {index for users in call.facts_using(slots).values() for index in users}

    def _check_values(self, call: Call, plans: dict[int, _Plan]) -> dict[int, str]:
        texts: list[list[str]] = [[] for _ in range(len(call.attributes) + 1)]
        for position, text in zip(call.positions + call.key_attributes, call.values + call.keys, strict=True):
            texts[position].append(text)
        with _Running("") as running:
            refused = {
                (position, text): message
                for position, plan in plans.items()
                for text, message in _refusals(
                    call.attributes[position - 1], plan, set(texts[position]), running
                ).items()
            }
        if not refused:
            return {}
        # Retractions pass, so that a value which should never have come in can be taken out.
        for row, stated in enumerate(zip(call.positions, call.values, strict=True)):
            if stated in refused and row not in call.retractions:
                call.problems.append((call.indexes[row], refused[stated]))
        refused_keys = {}
        for slot, key in enumerate(zip(call.key_attributes, call.keys, strict=True), 1):
            if key in refused and call.kinds[slot - 1] == CREATING_LOOKUP:
                call.kinds[slot - 1] = LOOKUP  # it may still find an entity that exists
                refused_keys[slot] = refused[key]
        return refused_keys

    def _plan(self, attribute: Attribute) -> _Plan | None:
        if attribute.ident not in self._plans:
            plan = _Plan() if attribute.ident.startswith("fs/") else self._make_plan(attribute)
            self._plans[attribute.ident] = plan if plan != _Plan() else None
        return self._plans[attribute.ident]

    def _make_plan(self, attribute: Attribute) -> _Plan:
        plan = _Plan()
        for check in self._missing:
            if (
                attribute.ident in check.attributes
                if check.attributes is not None
                else attribute.type == "string"
            ):
                return _Plan(refusal=self._missing_message(check, attribute))
        exempt = self._switch is not None and attribute.facts.get(self._switch.attribute) is True
        exempt = exempt or any(
            validator.replaces_personal_data_rules and attribute.ident in validator.attributes
            for _, validator in self._validators
        )
        for name, rule in self._rules.items():
            with _Running(name):
                if exempt or not _covers(rule, attribute):
                    continue
            if rule.found_in is None:
                return _Plan(
                    refusal=self._personal_message(f"{attribute.ident} is meant for", name, rule, attribute)
                )
            if attribute.type == "string":
                message = self._personal_message(
                    f"The value for {attribute.ident} holds", name, rule, attribute
                )
                plan.text_rules.append((name, rule.found_in, message))
        plan.value_checks = [
            (name, validator.check_value)
            for name, validator in self._validators
            if validator.check_value and attribute.ident in validator.attributes
        ]
        if plan.value_checks and attribute.type == "ref":
            return _Plan(
                refusal=f"The check {plan.value_checks[0][0]} cannot judge {attribute.ident}: a ref needs "
                "check_batch, not check_value. Report it to its author."
            )
        return plan

    def _missing_message(self, check: RequiredCheck, attribute: Attribute) -> str:
        return (
            f"{attribute.ident} must pass the check {check.name}, which came with {check.pack} and is not "
            f"installed here. Install the package that provides it, or have an owner run: "
            f"factstore retire-check {self._store} {check.name}"
        )

    def _personal_message(self, opening: str, name: str, rule: PersonalDataRule, attribute: Attribute) -> str:
        advice = self._switch.advice if self._switch else ""
        advice = advice.replace("{attribute}", attribute.ident).replace("{store}", self._store)
        verdict = f"{opening} {rule.what}, which is personal data (rule {name})."
        message = f"{verdict} Leave it in its document. {advice}".strip()
        self._personal_messages.add(message)
        return message


def _covers(rule: PersonalDataRule, attribute: Attribute) -> bool:
    if rule.attributes is not None and attribute.ident not in rule.attributes:
        return False
    return rule.applies_to is None or rule.applies_to(attribute)


def _refusals(attribute: Attribute, plan: _Plan, texts: set[str], running: "_Running") -> dict[str, str]:
    if plan.refusal:
        return dict.fromkeys(texts, plan.refusal)
    refused: dict[str, str] = {}
    decode = DECODERS[attribute.type]
    # Personal data first: a validator's message would repeat the value.
    for name, found_in, message in plan.text_rules:
        running.check = name
        for text in filter(found_in, texts):
            refused.setdefault(text, message)
    for name, check in plan.value_checks:
        running.check = name
        for text in texts.difference(refused):
            if (objection := check(decode(text))) is not None:
                # A test's False, taken for "no objection", would let the bad values through.
                if not isinstance(objection, str):
                    raise TypeError("check_value must return None or a phrase")
                refused[text] = f"{attribute.ident} cannot be {show(text)}: {objection.rstrip('.')}."
    return refused


class _Running:
    """Turns a check's crash into a refusal that names it. Not a generator, which is slower to enter."""

    def __init__(self, check: str) -> None:
        self.check = check

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, FactstoreError):
            raise FactstoreError(
                f"The check {self.check} failed with {type(error).__name__}, so nothing was written. "
                "Report it to its author."
            ) from error
