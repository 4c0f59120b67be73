"""The tree of settings, and reading it from files and arguments. sections.py has the settings themselves."""

import codecs
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import webencodings
from msgspec import inspect

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.settings.sections import (
    AssociationSettings,
    ChoiceSettings,
    ClusterSettings,
    CorpusSettings,
    CountSettings,
    EngineSettings,
    EstimateSettings,
    ExportSettings,
    GateSettings,
    PatternSettings,
    PhraseSettings,
    RefreshSettings,
    Section,
    SenseSettings,
    SimilaritySettings,
    SubcorpusSettings,
    TermSettings,
    VectorSettings,
)

REMOVED = {"similarity.heuristic": "delete it, since the exact search is as quick. association.max_attributes prunes"}


class Settings(Section, frozen=True):
    corpus: CorpusSettings = CorpusSettings()
    phrases: PhraseSettings = PhraseSettings()
    counts: CountSettings = CountSettings()
    association: AssociationSettings = AssociationSettings()
    similarity: SimilaritySettings = SimilaritySettings()
    patterns: PatternSettings = PatternSettings()
    senses: SenseSettings = SenseSettings()
    vectors: VectorSettings = VectorSettings()
    choice: ChoiceSettings = ChoiceSettings()
    cluster: ClusterSettings = ClusterSettings()
    terms: TermSettings = TermSettings()
    subcorpora: SubcorpusSettings = SubcorpusSettings()
    estimate: EstimateSettings = EstimateSettings()
    refresh: RefreshSettings = RefreshSettings()
    gate: GateSettings = GateSettings()
    export: ExportSettings = ExportSettings()
    engine: EngineSettings = EngineSettings()

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """Return a copy with changes, given as `{"counts.window": 3}` or as `{"counts": {"window": 3}}`."""
        settings = self
        known = setting_fields()
        for key, value in flattened(values):
            if key in REMOVED:
                raise UsageError(f"{key} is no longer a setting: {REMOVED[key]}")
            if key not in known:
                raise UsageError(f"unknown setting {key!r}{nearest_hint(key, known)}")
            name, field = key.split(".")
            converted = _convert(key, value, known[key])
            section = msgspec.structs.replace(getattr(settings, name), **{field: converted})
            settings = msgspec.structs.replace(settings, **{name: section})
        _check_corpus(settings.corpus)
        return settings

    def value_of(self, key: str) -> Any:
        return attrgetter(key)(self)

    def recorded(self, values: Mapping[str, Any]) -> "Settings":
        """Return a copy with a manifest's settings, ignoring any that only another version knows."""
        return self.updated({key: value for key, value in flattened(values) if key in setting_fields()})


@cache
def setting_fields() -> dict[str, msgspec.structs.FieldInfo]:
    """Return every setting, under its key `section.name`."""
    return {
        f"{section.name}.{field.name}": field
        for section in msgspec.structs.fields(Settings)
        for field in msgspec.structs.fields(section.type)
    }


def choices_of(kind: inspect.Type) -> tuple[Any, ...]:
    """Return the values that a setting of this type, or an item of it, may have; or none if they are not listed."""
    if isinstance(kind, inspect.Metadata):
        return choices_of(kind.type)
    if isinstance(kind, inspect.UnionType):
        return choices_of(kind.types[0])
    if isinstance(kind, inspect.VarTupleType):
        return choices_of(kind.item_type)
    return kind.values if isinstance(kind, inspect.LiteralType) else ()


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    """Yield the values of nested mappings, each under its keys joined by dots."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _parse_list(text: str) -> list[str]:
    """Parse a TOML list, or names with commas between them."""
    try:
        return tomllib.loads(f"list = {text}")["list"]
    except tomllib.TOMLDecodeError:
        return [name.strip() for name in text.strip("[]").split(",") if name.strip()]


def _is_list(kind: inspect.Type) -> bool:
    if isinstance(kind, inspect.Metadata):
        return _is_list(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _is_list(kind.types[0])
    return isinstance(kind, inspect.VarTupleType)


def _convert(key: str, value: Any, field: msgspec.structs.FieldInfo) -> Any:
    """Convert a value, which may be text from the command line, to the setting's type, and check its limits."""
    if isinstance(value, str) and _is_list(inspect.type_info(field.type)):
        value = _parse_list(value)
    elif isinstance(field.default, str) and isinstance(value, int | Path):
        value = str(value)
    try:
        return msgspec.convert(value, field.type, strict=False)
    except msgspec.ValidationError as error:
        choices = choices_of(inspect.type_info(field.type))
        wrong = [item for item in (value if isinstance(value, list) else [value]) if item not in choices]
        if choices and wrong:
            raise UsageError(f"{key} cannot be {wrong[0]!r}{nearest_hint(str(wrong[0]), choices)}") from None
        raise UsageError(f"{key} cannot be {value!r}: {str(error).replace('`', '').lower()}") from None


def _check_corpus(corpus: CorpusSettings) -> None:
    try:
        codecs.lookup(corpus.encoding)
    except LookupError:
        raise UsageError(f"corpus.encoding cannot be {corpus.encoding!r}: no such encoding") from None
    first, last = corpus.year_range()
    if first > last:
        raise UsageError(f"corpus.years cannot be {corpus.years!r}: the first year comes after the last")


def load_settings(
    config: str | Path | None = None, assignments: Iterable[str] = (), base: Settings | None = None
) -> Settings:
    """Start from the defaults or `base`, and apply a TOML file and then `section.key=value` assignments."""
    settings = base or Settings()
    if config:
        try:
            text, _ = webencodings.decode(Path(config).read_bytes(), "utf-8", errors="strict")
            settings = settings.updated(tomllib.loads(text))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the settings in {config}: {error}") from None
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment} has no value: write section.key=value")
        settings = settings.updated({key.strip(): value.strip().strip("\"'")})
    return settings
