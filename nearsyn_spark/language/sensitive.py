"""Words that should not leave the store unasked."""

from collections import Counter
from collections.abc import Iterable

import regex

from nearsyn_spark.language.slurs import is_slur

EMAIL = regex.compile(r"[\w.+%-]@[\w-]+\.\w")
# A long run that mixes letters and digits, as API keys, hashes and UUIDs do; or a longer one of any kind.
KEY_LIKE = regex.compile(r"(?=[a-z0-9_+/=-]{16})(?:[a-z_+/=-]*+\d){2}|[a-z0-9_+/=]{32}", regex.IGNORECASE)


def why_sensitive(word: str) -> str | None:
    if "@" in word and EMAIL.search(word):
        return "e-mail addresses"
    if (
        len(word) >= 16
        and KEY_LIKE.search(word)
        and not regex.fullmatch(r"(?:(?:\d{1,4}\p{L}{0,2}|\p{L}+)(?:-|$))+", word)
    ):
        return "key-like tokens"
    return "slurs" if is_slur(word) else None


def left_out(reasons: Iterable[str]) -> str:
    """`slurs: 2, e-mail addresses: 1`"""
    return ", ".join(f"{reason}: {count:,}" for reason, count in Counter(reasons).most_common())
