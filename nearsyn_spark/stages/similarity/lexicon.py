"""What the reranker knows of each word. It is worked out a slice of the vocabulary at a time, so on any worker."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.languages import ENGLISH, negated_roots, with_opposed_affixes
from nearsyn_spark.language.morphology import WORDS_LEARNT_FROM, learn_relatives, make_lemmatiser, untagged
from nearsyn_spark.language.token_patterns import compiled, is_address
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.letters import count_letters, letter_rows

LEMMAS_PER_WORD = 4  # the word itself and three more; hardly any word has more
NO_WORD = -1
DESCRIPTION = pa.schema(
    {
        "plain": pa.string(),  # in lower case, and without a tag
        "is_word": pa.bool_(),
        "is_address": pa.bool_(),
        "lemmas": pa.list_(pa.string()),  # LEMMAS_PER_WORD of them, padded with the word itself
        "base": pa.int32(),
        "negates": pa.int32(),
        "counterpart": pa.int32(),
    }
)


class Lexicon(NamedTuple):
    """What is known of each word, by its id."""

    counts: Array
    family_counts: Array  # of all the words whose base it is
    alphabetical_rank: Array
    is_word: Array  # It is not a number, punctuation or an address.
    is_address: Array
    letters: Array  # See `letter_rows`.
    lengths: Array
    lemmas: Array  # a row of numbers, one for each of its lemmas
    base: Array  # the word that it is a form of, or itself
    negates: Array  # the word that it is the negation of, or NO_WORD
    counterpart: Array  # the word that it would be with the opposed affix, or NO_WORD

    def are_one_word(self, words: Array, others: Array) -> Array:
        """Tell which pairs are forms of one word."""
        return _share_a_lemma(self.lemmas, words, others)

    def may_stand_in(self, words: Array, others: Array) -> Array:
        """Tell which of `others` are words, and no forms of their `words`. Nothing stands in for an address."""
        return self.is_word[others] & ~self.is_address[words] & ~self.are_one_word(words, others)

    def are_negations(self, words: Array, others: Array) -> Array:
        """Tell which pairs are a word and its negation, such as able and unable."""
        return (self.negates[words] == others) | (self.negates[others] == words)

    def have_opposed_affixes(self, words: Array, others: Array) -> Array:
        """Tell which pairs are like import and export."""
        return (self.counterpart[words] == others) | (self.counterpart[others] == words)


def describe_words(words: Sequence[str], language: str, ids: range) -> pa.Table:
    """Give a row of DESCRIPTION for each of these ids. `words` is the whole vocabulary."""
    id_of_plain: dict[str, int] = {}
    for id, word in enumerate(words):
        id_of_plain.setdefault(untagged(word), id)
    lemmas_of = make_lemmatiser(language, id_of_plain)
    needs_relatives = language != ENGLISH and ids.start < WORDS_LEARNT_FROM
    relatives = learn_relatives(map(untagged, words)) if needs_relatives else {}
    begins_with_letter = compiled(r"[^\p{L}\p{N}]*\p{L}").match

    rows = []
    for id in ids:
        plain = untagged(words[id])
        lemmas = lemmas_of(plain)
        lemma_ids = [id_of_plain[lemma] for lemma in lemmas if lemma in id_of_plain]
        root_ids = [id_of_plain.get(root, NO_WORD) for root in negated_roots(plain, language)]
        counterparts = [id_of_plain[word] for word in with_opposed_affixes(plain, language) if word in id_of_plain]
        family = list(dict.fromkeys([plain, *lemmas, *relatives.get(plain, ())]))
        address = is_address(plain)
        rows.append(
            {
                "plain": plain,
                "is_word": bool(begins_with_letter(plain)) and not address,
                "is_address": address,
                "lemmas": (family + [plain] * LEMMAS_PER_WORD)[:LEMMAS_PER_WORD],
                "base": id if plain in lemmas else min(lemma_ids, default=id),
                "negates": max(root_ids, default=NO_WORD),
                "counterpart": counterparts[0] if counterparts else NO_WORD,
            }
        )
    return pa.Table.from_pylist(rows, DESCRIPTION)


def assemble_lexicon(descriptions: pa.Table, counts: Array, alphabetical_rank: Array) -> Lexicon:
    """Turn the descriptions of all words, in order, into arrays."""
    lemma_numbers = pc.list_flatten(descriptions["lemmas"]).combine_chunks().dictionary_encode().indices
    letters = letter_rows(descriptions["plain"].to_pylist())
    base = np.array(descriptions["base"])
    return Lexicon(
        counts=counts.astype(float),
        family_counts=np.bincount(base, counts, len(base)),
        alphabetical_rank=alphabetical_rank,
        is_word=descriptions["is_word"].to_numpy(),
        is_address=descriptions["is_address"].to_numpy(),
        letters=letters,
        lengths=count_letters(letters),
        lemmas=lemma_numbers.to_numpy().reshape(-1, LEMMAS_PER_WORD),
        base=base,
        negates=descriptions["negates"].to_numpy(),
        counterpart=descriptions["counterpart"].to_numpy(),
    )


@kernel
def _share_a_lemma(lemmas: Array, words: Array, others: Array) -> Array:
    shares = np.zeros(len(words), np.bool_)
    for pair in range(len(words)):
        for left in range(LEMMAS_PER_WORD):
            for right in range(LEMMAS_PER_WORD):
                shares[pair] |= lemmas[words[pair], left] == lemmas[others[pair], right]
    return shares
