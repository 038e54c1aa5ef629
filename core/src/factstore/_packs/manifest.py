"""Reads and checks manifest.json, and finds the packs that this environment has."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from packaging.requirements import Requirement
from packaging.version import Version
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from .._model.errors import InstallRefused
from .._model.values import BadValue, encode_string, show
from .._plugins.calling import collect
from .._plugins.manager import own_pack_folder, plugin_manager, warn_of
from .._vocabulary.specs import Spec, parse_spec

_SqlName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,62}$")]
_PLAIN_WORDS = {
    "extra_forbidden": "there is no such key. Check its spelling",
    "model_type": "expected an object",
}


def _parsed_by(parser: type) -> AfterValidator:
    def check(text: str) -> str:
        parser(text)
        return text

    return AfterValidator(check)


class _Strict(BaseModel):
    # A misspelt key would otherwise switch a rule off.
    model_config = ConfigDict(extra="forbid")


class DeclaredValidator(_Strict):
    """A check on one attribute that a manifest states as data."""

    attribute: str
    one_of: Annotated[list[Any], Field(min_length=1)] | None = None
    min: Any = None
    max: Any = None
    pattern: str | None = None
    points_at: Annotated[list[str], Field(min_length=1)] | None = None
    expected: str | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        on_values = any(rule is not None for rule in (self.one_of, self.min, self.max, self.pattern))
        if on_values == (self.points_at is not None):
            raise ValueError("give either points_at, or some of one_of, min, max and pattern")
        return self


class Table(_Strict):
    kind: Literal["derived", "cache", "primary"]
    entity_columns: list[_SqlName]


class Schema(_Strict):
    """A pack's own SQL schema."""

    name: _SqlName
    migrations: list[str]
    tables: dict[_SqlName, Table] = {}


class DeclaredKind(_Strict):
    """A kind of thing. The first of its `keys` is the one that people know it by."""

    doc: str | None = None
    keys: list[str] = []
    attributes: list[str] = []
    namespaces: list[_SqlName] = []


class DeclaredQuestion(_Strict):
    """A question for `factstore ask`. `sql` may be given as its lines."""

    doc: str
    sql: str | list[str]
    defaults: dict[str, str | int | bool] = {}


_Role = Literal[
    "evidence",
    "issued_at",
    "description",
    "part_of",
    "same_as",
    "bookkeeping",
    "inferred",
    "shape_name",
    "shape_signature",
    "shape_doc",
]


class Manifest(_Strict):
    """The contents of manifest.json."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9._-]{0,98}[a-z0-9])?$")]
    version: Annotated[str, _parsed_by(Version)]
    doc: str
    attributes: list[Any]
    license: str | None = None
    depends_on: list[Annotated[str, _parsed_by(Requirement)]] = []
    skills: list[str] = []
    validators: list[DeclaredValidator] = []
    optional: list[str] = []
    personal: list[str] = []
    allows_personal: list[str] = []
    roles: dict[str, _Role] = {}
    kinds: dict[_SqlName, DeclaredKind] = {}
    questions: dict[Annotated[str, Field(pattern=r"^\w[\w-]{0,99}$")], DeclaredQuestion] = {}
    in_new_stores: bool = False
    own_schema: Schema | None = Field(None, alias="schema")


@dataclass(frozen=True)
class Pack:
    """A pack that is ready to install: its manifest, attribute specs and SQL."""

    manifest: Manifest
    specs: dict[str, Spec]
    migrations: list[str]
    folder: Traversable

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def stored(self) -> dict[str, Any]:
        """The manifest as the store keeps it."""
        return self.manifest.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def without(self, idents: Collection[str]) -> "Pack":
        """As if it had never had these attributes."""
        manifest = self.manifest
        changes = {
            "attributes": [spec for spec in manifest.attributes if spec["ident"] not in idents],
            "validators": [rule for rule in manifest.validators if rule.attribute not in idents],
        }
        for key in ("optional", "personal", "allows_personal"):
            changes[key] = [ident for ident in getattr(manifest, key) if ident not in idents]
        specs = {ident: spec for ident, spec in self.specs.items() if ident not in idents}
        return replace(self, manifest=manifest.model_copy(update=changes), specs=specs)


def read_pack(folder: Traversable) -> Pack:
    file = folder / "manifest.json"
    try:
        content = json.loads(_text_of(file), parse_float=Decimal, object_pairs_hook=_storable_object)
    except (ValueError, RecursionError, BadValue) as error:
        raise InstallRefused([f"{file} is not valid JSON: {error}."]) from None

    specs: dict[str, Spec] = {}
    problems = []
    listed = content.get("attributes") if isinstance(content, dict) else None
    for index, given in enumerate(listed if isinstance(listed, list) else ()):
        spec, faults = parse_spec(given)
        if spec and specs.setdefault(spec.ident, spec) is not spec:
            faults = [f"{spec.ident} is listed twice."]
        problems += [f"{file}: attributes.{index}: {fault}" for fault in faults]
    try:
        manifest = Manifest.model_validate(content)
    except ValidationError as error:
        for problem in error.errors():
            place = ".".join(map(str, problem["loc"])) or "the manifest"
            problems.append(f"{file}: {place}: {_PLAIN_WORDS.get(problem['type'], problem['msg'])}.")
    if problems:
        raise InstallRefused(problems)
    scripts = manifest.own_schema.migrations if manifest.own_schema else []
    return Pack(manifest, specs, [_text_of(folder.joinpath(*path.split("/"))) for path in scripts], folder)


def _text_of(file: Traversable) -> str:
    """The same text whichever editor saved it, so that a migration's checksum survives a checkout on Windows."""
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InstallRefused([f"Cannot read {file}: {error.strerror}."]) from None
    except UnicodeDecodeError:
        raise InstallRefused([f"{file} is not UTF-8. Save it as that."]) from None
    return text.replace("\r\n", "\n")


def _storable_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:  # the second "validators" would silently replace the first
            raise BadValue(f"the key {show(key)} appears twice in one object. Merge the two")
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                encode_string(item)
        found[key] = value
    return found


def read_directory(directory: Path) -> Pack:
    """A folder with a manifest, or a distribution that has one such package under src."""
    inner = list(directory.glob("src/*/manifest.json"))
    return read_pack(
        inner[0].parent if len(inner) == 1 and not (directory / "manifest.json").exists() else directory
    )


def available_packs() -> dict[str, Pack]:
    folders = [(name, own_pack_folder(plugin)) for name, plugin in plugin_manager().list_name_plugin()]
    folders += [(found.plugin, found.item) for found in collect("register_packs")]
    packs: dict[str, Pack] = {}
    for plugin, folder in folders:
        try:
            if folder is not None:
                pack = read_pack(Path(folder) if isinstance(folder, str) else folder)
                packs.setdefault(pack.name, pack)
        except InstallRefused as error:
            warn_of(plugin, "has a faulty pack", ValueError(" ".join(error.problems)))
        except Exception as error:
            warn_of(plugin, "has a faulty pack", error)
    return packs
