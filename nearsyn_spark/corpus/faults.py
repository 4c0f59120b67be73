"""What can be wrong with a row, and the limits on a row's size."""

MAX_TOKEN_BYTES = 10_000
MAX_COUNT_DIGITS = 18  # Any such number fits 64 bits.
# A line of running text may be a whole corpus, as text8 is. Other rows are copied several times as they are parsed.
MAX_TEXT_LINE_BYTES = 128 << 20
MAX_ROW_BYTES = 32 << 20

# A parser gives each row a count: the row's own, 0 to pass over the row, or one of these.
NO_COUNT = -1
NO_WORDS = -2
HUGE_COUNT = -3
WRONG_FIELDS = -4
BAD_HEAD = -5

FAULTS = {
    NO_COUNT: "the count is missing or not a whole number",
    NO_WORDS: "the row has no words",
    HUGE_COUNT: f"the count has more than {MAX_COUNT_DIGITS} digits",
    WRONG_FIELDS: "the row has the wrong fields for its format",
    BAD_HEAD: "a word's index or head does not fit its sentence",
}
LONG_TOKEN = f"a word or n-gram is longer than {MAX_TOKEN_BYTES:,} bytes"
