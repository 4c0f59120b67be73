"""The methods of choosing among near-synonyms, each with what it reads of a sentence and what it is trained from.

To add one, add its line to METHODS, and write its `fit` in a file of its name in stages/choice/training/methods/.
"""

from typing import TYPE_CHECKING, Literal, NamedTuple


class Method(NamedTuple):
    """A method scores a candidate by adding up the weights of the features that a gap's context has."""

    bag_reach: int = 0  # Each word within this many places of the gap is a feature.
    bag_repeats: bool = False  # A word that stands there twice counts twice.
    ngram_order: int = 0  # Each n-gram of this order, 3 or 4, through the gap is a feature.
    unit_length: bool = False  # The features are scaled to a vector of length 1, as for a cosine.
    needs_counts: bool = False  # It is trained from exact counts, which take a pass over the corpus.
    needs_links: bool = False  # It is trained from the network of all words' co-occurrences.


DEFAULT_METHOD = "combined"
DEFAULT_MODEL = "similarity"  # of `estimate`
METHODS = {
    DEFAULT_METHOD: Method(),  # It reads more than a Method can say: see CombinedModel.
    "discriminative": Method(bag_reach=4, unit_length=True),
    "cosine": Method(bag_reach=4, unit_length=True),
    "pmi": Method(bag_reach=2, bag_repeats=True, needs_counts=True),
    "ngram": Method(ngram_order=4, needs_counts=True),
    "network": Method(bag_reach=16, needs_counts=True, needs_links=True),
}
# How far each sensitivity lowers the log-odds at which `check` speaks.
SENSITIVITIES = {"low": -1.0, "normal": 0.0, "high": 1.5}
DEFAULT_SENSITIVITY = "normal"

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[tuple(METHODS)]
