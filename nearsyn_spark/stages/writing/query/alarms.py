"""What the tests of `check` read, and what they give."""

from typing import NamedTuple, Protocol

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.markup import keep_prose
from nearsyn_spark.language.tokeniser import END, Token
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.query.chooser import Reason
from nearsyn_spark.stages.writing.links import Parse
from nearsyn_spark.stages.writing.query.usage import Usage
from nearsyn_spark.stages.writing.query.wording import opens_sentence


class Alarm(NamedTuple):
    """A run of tokens, and a word that goes far better with the token at `partner`."""

    margin: float  # how far it is past its threshold
    start: int
    end: int
    suggestion: str
    partner: int
    written_count: int
    suggested_count: int
    least_count: int  # A count of 0 stands for any below this.
    odds: float
    reasons: list[Reason]


class Prose:
    """The tokens of a text, without its code and markup. The first is END."""

    def __init__(self, content: str, usage: Usage) -> None:
        self.content = content
        self._usage = usage
        tokeniser = usage.tables.tokeniser
        self.tokens = [Token(END, 0, 0), *tokeniser.tokens(keep_prose(content)), Token(END, len(content), len(content))]
        self.words = [token.word for token in self.tokens]

    @cached_property
    def parse(self) -> Parse:
        return self._usage.parse(self.words)

    @cached_property
    def is_word(self) -> Array:
        return np.array([word.isalpha() for word in self.words])

    def quote(self, start: int, end: int) -> str:
        """Return a run of tokens as it is written."""
        return self.content[self.tokens[start].start : self.tokens[end - 1].end]

    def is_capitalised(self, place: int) -> bool:
        """Tell whether a word has a capital that neither the start of a sentence nor shouting explains."""
        written = self.quote(place, place + 1)
        if not written[:1].isupper() or written.isupper():
            return False
        return self.words[place - 1] != END and not opens_sentence(self.content, self.tokens[place].start)


class Reviewer(Protocol):
    """A second judge of alarms. It is also shown those that fall short of their threshold by up to its `allowance`."""

    allowance: float

    def review(self, prose: Prose, alarms: list[Alarm]) -> list[Alarm]:
        """Return the alarms that stand, with new margins."""
