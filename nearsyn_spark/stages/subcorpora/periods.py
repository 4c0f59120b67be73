"""From a date, as a category or a file's name gives it, to its period."""

import re

# A year stands alone, as in `2019-03-15` and `15/03/2019`, or begins a date without separators, as in `20190315`.
YEAR = re.compile(r"(?<!\d)(1\d{3}|20\d{2})(?:[01]\d[0-3]\d)?(?!\d)")


def find_period(text: str, length: int) -> int | None:
    """Return the first year of the period that holds the first year in a text, if it has one."""
    match = YEAR.search(text)
    return int(match[1]) // length * length if match else None


def name_period(first_year: int, length: int) -> str:
    return str(first_year) if length == 1 else f"{first_year}-{first_year + length - 1}"
