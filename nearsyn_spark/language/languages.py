"""The patterns and prefixes by which each language explains a word, or sets it against another."""

from functools import cache
from typing import NamedTuple

import msgspec

from nearsyn_spark.settings.sections import PatternSettings

AUTO = "auto"
ENGLISH = "en"
UNDETERMINED = "und"  # ISO 639's code for a language that is not known
DOTLESS_I_LANGUAGES = "tr", "az"  # Unicode's SpecialCasing names these two.
SHORTEST_ROOT = 3
LONGEST_AFFIX = 7


class Patterns(msgspec.Struct, frozen=True):
    """Word patterns, with tokens parted by spaces."""

    gloss: tuple[str, ...]  # Y explains X.
    opposite: tuple[str, ...]  # X is set against Y.


class Grammar(NamedTuple):
    gloss: tuple[str, ...]
    opposite: tuple[str, ...]
    negating_prefixes: tuple[str, ...]
    links: tuple[str, ...]  # the function words that may stand inside a term, as in `quality of life`
    contrasts: tuple[str, ...]  # the words that set what follows against what went before
    conjunctions: tuple[str, ...]  # the words for `and`
    # Pairs such as `over-/under-` and `-less/-ful`. With nothing after the stroke, the other word has no affix.
    opposed_affixes: tuple[str, ...]


def _glosses(word_for_or: str, *others: str) -> tuple[str, ...]:
    return ("X ( Y", f"X ( {word_for_or} Y", f"X , {word_for_or} Y", f'X " {word_for_or} " Y', *others)


LATIN_PREFIXES = "in", "im", "il", "ir", "anti", "anti-"
CLASSICAL_AFFIXES = (
    *("in-/ex-", "im-/ex-", "in-/de-", "in-/e-", "im-/e-", "pre-/post-", "intra-/inter-", "intra-/extra-"),
    *("intro-/extro-", "maxi-/mini-", "sub-/super-", "pro-/anti-", "bene-/male-", "con-/di-", "hyper-/hypo-"),
    *("micro-/macro-", "mono-/poly-", "homo-/hetero-", "endo-/exo-", "a-/de-", "de-/", "an-/", "a-/"),
)
GRAMMARS = {
    "en": Grammar(
        gloss=_glosses("or"),
        opposite=(
            *("from X to Y", "either X or Y", "neither X nor Y", "both X and Y", "between X and Y"),
            *("X rather than Y", "X versus Y", "X as well as Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "un", "dis", "non", "non-", "mis"),
        links=("of", "to", "for", "by", "in", "on", "at"),
        contrasts=("or", "nor", "versus", "vs", "vs.", "than", "but", "not"),
        conjunctions=("and", "&"),
        opposed_affixes=(
            *("over-/under-", "up-/down-", "in-/out-", "on-/off-", "en-/dis-", "en-/de-", "counter-/", "-less/-ful"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "de": Grammar(
        gloss=_glosses("oder", "X ( auch Y", "X , auch Y genannt", "X , also Y"),
        opposite=(
            *("von X bis Y", "von X nach Y", "entweder X oder Y", "weder X noch Y", "sowohl X als auch Y"),
            *("zwischen X und Y", "X statt Y", "X anstatt Y", "nicht X , sondern Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "un", "nicht", "nicht-", "miss"),
        links=("der", "des", "für", "von", "zur"),
        contrasts=("oder", "noch", "statt", "anstatt", "sondern", "aber", "nicht"),
        conjunctions=("und", "sowie"),
        opposed_affixes=(
            *("über-/unter-", "ober-/unter-", "ein-/aus-", "auf-/ab-", "zu-/ab-", "vor-/nach-", "-los/-voll"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "es": Grammar(
        gloss=_glosses("o", "X , es decir , Y", "X , o sea , Y"),
        opposite=(
            *("de X a Y", "ni X ni Y", "o X o Y", "tanto X como Y", "entre X y Y", "entre X e Y"),
            *("X en lugar de Y", "X en vez de Y", "X frente a Y", "X , sino Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "i", "des", "dis"),
        links=("de", "del", "a", "en", "por", "la", "las", "los"),
        contrasts=("o", "u", "ni", "sino", "pero", "no"),
        conjunctions=("y", "e"),
        opposed_affixes=(
            *("hiper-/hipo-", "mono-/poli-", "sobre-/infra-", "pre-/pos-", "en-/des-", "contra-/"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "fr": Grammar(
        gloss=_glosses("ou", "X » ou « Y", "X , c' est-à-dire Y"),
        opposite=(
            *("de X à Y", "ni X ni Y", "ni X , ni Y", "soit X soit Y", "soit X , soit Y", "entre X et Y"),
            *("tant X que Y", "à la fois X et Y", "X plutôt que Y", "X au lieu de Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "dé", "dés", "dis", "mal", "mé", "non-"),
        links=("de", "d'", "du", "des", "à", "en", "la", "l'"),
        contrasts=("ou", "ni", "mais", "non", "pas", "plutôt"),
        conjunctions=("et",),
        opposed_affixes=(
            *("sur-/sous-", "pré-/post-", "en-/dé-", "em-/dé-", "homo-/hétéro-", "contre-/"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "it": Grammar(
        gloss=_glosses("o", "X , cioè Y", "X , ossia Y", "X , ovvero Y"),
        opposite=(
            *("da X a Y", "né X né Y", "o X o Y", "sia X che Y", "sia X sia Y", "tra X e Y", "fra X e Y"),
            *("X anziché Y", "X piuttosto che Y", "X invece di Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "dis", "s", "non-"),
        links=("di", "del", "della", "dei", "delle", "da", "a", "in"),
        contrasts=("o", "oppure", "né", "anziché", "ma", "non"),
        conjunctions=("e", "ed"),
        opposed_affixes=(
            *("iper-/ipo-", "mono-/poli-", "omo-/etero-", "sopra-/sotto-", "im-/es-", "in-/es-", "contro-/"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "nl": Grammar(
        gloss=_glosses("of", "X ( ook Y", "X , oftewel Y", "X , ofwel Y"),
        opposite=(
            *("van X tot Y", "van X naar Y", "X noch Y", "of X of Y", "zowel X als Y", "tussen X en Y"),
            *("X in plaats van Y", "niet X maar Y", "niet X , maar Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "on", "niet-", "mis", "wan"),
        links=("van", "voor", "op", "de", "het"),
        contrasts=("of", "noch", "maar", "niet", "versus"),
        conjunctions=("en",),
        opposed_affixes=(
            *("over-/onder-", "boven-/onder-", "in-/uit-", "op-/af-", "voor-/na-", "-loos/-vol"),
            *CLASSICAL_AFFIXES,
        ),
    ),
    "pt": Grammar(
        gloss=_glosses("ou", "X , ou seja , Y", "X , isto é , Y"),
        opposite=(
            *("de X a Y", "de X para Y", "nem X nem Y", "ou X ou Y", "tanto X como Y", "tanto X quanto Y"),
            *("entre X e Y", "X em vez de Y", "X ao invés de Y"),
        ),
        negating_prefixes=(*LATIN_PREFIXES, "i", "des", "não-"),
        links=("de", "do", "da", "dos", "das", "a", "em", "por"),
        contrasts=("ou", "nem", "mas", "não", "versus"),
        conjunctions=("e",),
        opposed_affixes=(
            *("hiper-/hipo-", "mono-/poli-", "sobre-/sub-", "pré-/pós-", "en-/des-", "contra-/"),
            *CLASSICAL_AFFIXES,
        ),
    ),
}
ANY_OTHER = Grammar(
    gloss=("X ( Y",),
    opposite=(),
    negating_prefixes=("anti", "anti-"),
    links=(),
    contrasts=(),
    conjunctions=(),
    opposed_affixes=(),
)


def choose_patterns(language: str, settings: PatternSettings) -> Patterns:
    """Take each group of patterns from the settings if it is set there, or else from the language."""
    grammar = GRAMMARS.get(language, ANY_OTHER)
    return Patterns(
        gloss=grammar.gloss if settings.gloss is None else settings.gloss,
        opposite=grammar.opposite if settings.opposite is None else settings.opposite,
    )


def negated_roots(word: str, language: str) -> list[str]:
    """List what the word may be the negation of, such as `able` for `unable`."""
    prefixes = GRAMMARS.get(language, ANY_OTHER).negating_prefixes
    if not word.startswith(prefixes):
        return []
    roots = (word.removeprefix(prefix) for prefix in prefixes if word.startswith(prefix))
    return [root for root in roots if len(root) >= SHORTEST_ROOT]


@cache
def _affix_swaps(language: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Give each prefix, and each suffix, with those that are opposed to it."""
    prefixes: dict[str, list[str]] = {}
    suffixes: dict[str, list[str]] = {}
    for pair in GRAMMARS.get(language, ANY_OTHER).opposed_affixes:
        affix, opposed = pair.replace("-", "").split("/")
        (suffixes if pair.startswith("-") else prefixes).setdefault(affix, []).append(opposed)
    return prefixes, suffixes


def with_opposed_affixes(word: str, language: str) -> list[str]:
    """List what the word would be with an opposed affix, such as `export` for `import`."""
    prefixes, suffixes = _affix_swaps(language)
    longest_affix = min(len(word) - SHORTEST_ROOT, LONGEST_AFFIX)
    swapped = []
    for size in range(longest_affix, 0, -1):
        swapped += [prefix + word[size:] for prefix in prefixes.get(word[:size], ())]
        swapped += [word[:-size] + suffix for suffix in suffixes.get(word[-size:], ())]
    return swapped
