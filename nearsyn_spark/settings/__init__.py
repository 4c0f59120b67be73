"""The tree of settings, and reading it from files and arguments. sections.py has the settings themselves."""

import codecs
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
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
    SimilaritySettings,
    TermSettings,
    VectorSettings,
)


class Settings(Section, frozen=True):
    corpus: CorpusSettings = CorpusSettings()
    phrases: PhraseSettings = PhraseSettings()
    counts: CountSettings = CountSettings()
    association: AssociationSettings = AssociationSettings()
    similarity: SimilaritySettings = SimilaritySettings()
    patterns: PatternSettings = PatternSettings()
    vectors: VectorSettings = VectorSettings()
    choice: ChoiceSettings = ChoiceSettings()
    cluster: ClusterSettings = ClusterSettings()
    terms: TermSettings = TermSettings()
    estimate: EstimateSettings = EstimateSettings()
    refresh: RefreshSettings = RefreshSettings()
    gate: GateSettings = GateSettings()
    export: ExportSettings = ExportSettings()
    engine: EngineSettings = EngineSettings()

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with changes, given as `{"counts.window": 3}` or as `{"counts": {"window": 3}}`."""
        settings, known = self, setting_fields()
        for key, value in flattened(values):
            if key not in known:
                raise UsageError(f"unknown setting {key!r}{nearest_hint(key, known)}")
            name, field = key.split(".")
            section = msgspec.structs.replace(getattr(settings, name), **{field: _checked(key, value, known[key])})
            settings = msgspec.structs.replace(settings, **{name: section})
        _check_corpus(settings.corpus)
        return settings

    def value_of(self, key: str) -> Any:
        return attrgetter(key)(self)

    def recorded(self, values: Mapping[str, Any]) -> "Settings":
        """The settings in a manifest, which another version may have written."""
        return self.updated({key: value for key, value in flattened(values) if key in setting_fields()})


@cache
def setting_fields() -> dict[str, msgspec.structs.FieldInfo]:
    return {
        f"{section.name}.{field.name}": field
        for section in msgspec.structs.fields(Settings)
        for field in msgspec.structs.fields(section.type)
    }


def choices_of(kind: inspect.Type) -> tuple[Any, ...]:
    if isinstance(kind, inspect.Metadata):
        return choices_of(kind.type)
    if isinstance(kind, inspect.UnionType):
        return choices_of(kind.types[0])
    if isinstance(kind, inspect.VarTupleType):
        return choices_of(kind.item_type)
    return kind.values if isinstance(kind, inspect.LiteralType) else ()


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _listed(text: str) -> list[str]:
    """A TOML list, or names with commas between them."""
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


def _checked(key: str, value: Any, field: msgspec.structs.FieldInfo) -> Any:
    if isinstance(value, str) and _is_list(inspect.type_info(field.type)):
        value = _listed(value)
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
    """The defaults or `base`, then a TOML file, then `section.key=value` assignments."""
    settings = base or Settings()
    if config:
        try:
            settings = settings.updated(tomllib.loads(Path(config).read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the settings in {config}: {error}") from None
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment} has no value: write section.key=value")
        settings = settings.updated({key.strip(): value.strip().strip("\"'")})
    return settings
