"""From the runs of a long text to the ids of their words, in Arrow. A run is what stands between white space."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.run_splitting import are_plain, interleave, spell_words, split_plain_runs
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import Array, positions_in

KEEP_SURROGATES = "surrogatepass"  # A Python string may hold half of a pair, which Arrow would refuse.


def split_into_runs(texts: Iterable[str]) -> pa.Array:
    """Return the runs of texts that `mark_text` gave, end to end. No text may begin with white space."""
    encoded = pa.array([text.rstrip().encode(errors=KEEP_SURROGATES) for text in texts], pa.large_binary())
    return pc.ascii_split_whitespace(encoded.view(pa.large_string())).flatten()


class RunReader:
    """Gives what `Tokeniser.ids_of_runs` does. Each of `special_ids` is a run that stands for one id."""

    def __init__(
        self, tokeniser: Tokeniser, ids: Mapping[str, int], unknown: int, special_ids: Mapping[str, int]
    ) -> None:
        self._tokeniser = tokeniser
        self._ids = ids
        self._unknown = unknown
        self._ids_of_special_run = {run: (word_id,) for run, word_id in special_ids.items()}
        self._words = pa.array(list(ids), pa.string())
        self._id_of_position = np.array([*ids.values(), unknown], np.int32)  # The position -1 takes the last.

    def read(self, runs: pa.Array) -> Array:
        """Return the ids of the runs' words, end to end."""
        encoded = runs.dictionary_encode()
        distinct = encoded.dictionary.cast(pa.string())
        is_plain = are_plain(distinct)
        if self._tokeniser.split_clitics or self._tokeniser.split_hyphens:
            is_plain &= ~pc.match_substring_regex(distinct, "[-']").to_numpy(zero_copy_only=False)
        plain = self._read_plain(distinct.filter(is_plain))
        others = self._read_others(distinct.filter(~is_plain))
        return interleave(is_plain, plain, others).take(encoded.indices).flatten().to_numpy()

    def _read_plain(self, runs: pa.Array) -> pa.ListArray:
        tokens = split_plain_runs(runs)
        words = spell_words(pc.ascii_ltrim(tokens.values, " "), self._tokeniser)
        return pa.ListArray.from_arrays(tokens.offsets, self._id_of_position[positions_in(words, self._words)])

    def _read_others(self, runs: pa.Array) -> pa.ListArray:
        texts = [run.decode(errors=KEEP_SURROGATES) for run in runs.view(pa.binary()).to_pylist()]
        ids_of_run = self._tokeniser.ids_of_runs(texts, self._ids, self._unknown) | self._ids_of_special_run
        return pa.array([ids_of_run[text] for text in texts], pa.list_(pa.int32()))
