"""The tables of one release, opened without a JVM."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from os import PathLike
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from nearsyn_spark.corpus.documents import Documents
from nearsyn_spark.errors import Damaged, UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.languages import AUTO
from nearsyn_spark.language.morphology import choose_lemma
from nearsyn_spark.language.parts_of_speech import parse_part_of_speech, split_tag
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages import stage_of
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import health
from nearsyn_spark.store.files import Readable, local_path, readable
from nearsyn_spark.store.keyed import KeyedTable
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import CORPUS_TEXT, REPACKED, Layout, Table, read_batches, read_table, stored_table

T = TypeVar("T")
Facts = TypeVar("Facts", bound=msgspec.Struct)
# A misspelt word is compared with those that differ in length by at most this, and by a tag such as `_NOUN`.
TYPO_LETTERS = 2
TAG_LETTERS = 6


class ReleaseTables:
    def __init__(
        self, files: Readable, store: str, tables: dict[str, Table], settings: Settings, number: int = 0
    ) -> None:
        self.files = files
        self.store = store
        self.records = tables
        self.settings = settings
        self.number = number  # It is 0 for tables that have not been published.
        self._keyed: dict[str, KeyedTable] = {}
        self._facts: dict[str, Any] = {}

    @staticmethod
    def of(files: Readable, store: str, manifest: Manifest) -> "ReleaseTables":
        return ReleaseTables(files, store, manifest.tables, Settings().recorded(manifest.settings), manifest.number)

    @staticmethod
    def open(store: str | PathLike[str], number: int | None = None, files: Readable | None = None) -> "ReleaseTables":
        """Open the release with that number, or the current one."""
        path = local_path(str(store)) or str(store).rstrip("/")
        files = files or readable(path)
        return ReleaseTables.of(files, path, Releases(files, path).get(number))

    @property
    def has_text(self) -> bool:
        """Whether it can give a concordance. A lean copy cannot, and nor can a release of version 0.1."""
        return "pieces" in self.records

    def record(self, name: str) -> Table:
        if name not in self.records:
            raise UsageError(f"this release has no table {name!r}{self._how_to_get(name)}")
        return self.records[name]

    def facts(self, kind: type[BuiltTable[Facts]]) -> Facts:
        """Return what was recorded beside the rows of this kind of table."""
        name = kind.layout.name
        if name not in self._facts:
            self._facts[name] = kind.decode_facts(self.record(name).facts)
        return self._facts[name]

    def _how_to_get(self, name: str) -> str:
        if any(REPACKED in table.facts for table in self.records.values()):
            return ": it is a bundle from `pull --writing`, which holds only what writing tools read"
        if name == "pieces":
            return ", and so no text: refresh the store, or if this is a copy, pull it with --everything"
        if name in CORPUS_TEXT:
            return ": either the refresh did not make it, or this is a copy that was pulled without --everything"
        if stage := stage_of(name):
            return f": refresh with `{stage}` among refresh.stages"
        return nearest_hint(name, self.records)

    def _read_with(self, name: str, read: Callable[[Table], T]) -> T:
        """Read from a table, or else from the files in which a job has made it again since it was published."""
        table = self.record(name)
        try:
            return read(table)
        except Damaged as damage:
            remade = stored_table(self.files, self.store, table.key)
            if remade is None or remade == table:
                raise self.report(damage, table) from None
        self.records = {**self.records, name: remade}
        self._keyed.pop(name, None)
        return self._read_with(name, read)

    def report(self, damage: Damaged, table: Table) -> Damaged:
        """Leave word of the damage for the next job, and return an error that says what to do."""
        if self.number and self.number not in Releases(self.files, self.store).journal.numbers():
            return Damaged(
                f"{damage}: release {self.number} has been deleted since it was opened, as newer ones were "
                "published. Open the store again, or raise refresh.keep"
            )
        health.mark_suspect(self.files, self.store, table)
        return Damaged(f"{damage}; a refresh or a pull mends it, and `nearsyn verify` names any other damage")

    def read(self, name: str, *columns: str) -> pa.Table:
        return self._read_with(name, lambda table: read_table(self.files, self.store, table, columns or None))

    def batches(self, name: str, *columns: str) -> Iterator[pa.Table]:
        """Yield a table that is too large to hold, in its stored order."""

        def begin(table: Table) -> Iterator[pa.Table]:
            batches = read_batches(self.files, self.store, table, columns or None)
            first = list(islice(batches, 1))  # Once it has been yielded, it is too late to turn to other files.
            return chain(first, batches)

        batches = self._read_with(name, begin)
        try:
            yield from batches
        except Damaged as damage:
            raise self.report(damage, self.record(name)) from None

    def rows(self, layout: Layout, key: int | str) -> pa.Table:
        """Read the rows of a sorted table that have this key."""
        return self._read_with(layout.name, lambda table: self._open_keyed(table, layout).rows(key))

    def rows_of_keys(self, layout: Layout, keys: Sequence[int | str], *columns: str) -> pa.Table:
        """Read the rows of a sorted table that have any of these keys, in one pass over each file."""
        return self._read_with(layout.name, lambda table: self._open_keyed(table, layout).rows_of_keys(keys, columns))

    def _open_keyed(self, table: Table, layout: Layout) -> KeyedTable:
        keyed = self._keyed.get(layout.name)
        if keyed is None:
            keyed = KeyedTable(self.files, self.store, table, layout)
            self._keyed[layout.name] = keyed
        return keyed

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return self.facts(Vocabulary).tokeniser

    @cached_property
    def language(self) -> str:
        """The ISO 639 code of the corpus's language."""
        recorded = self.facts(Vocabulary).language
        if recorded != AUTO:
            return recorded
        from nearsyn_spark.language.detection import detect_language  # It loads every language's words.

        return detect_language(self.words)

    @cached_property
    def words(self) -> list[str]:
        return self.read("vocabulary", "word")["word"].to_pylist()

    @cached_property
    def word_counts(self) -> Array:
        return self.read("vocabulary", "count")["count"].to_numpy().astype(float)

    @cached_property
    def search_terms(self) -> pa.Table:
        """The terms that were compared for search synonyms, each with its lemma."""
        return self.read("search_terms", "term", "lemma")

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.read("documents"))

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each word. In a release of lemmas, their forms lead to them too."""
        ids = dict(zip(self.words, range(len(self.words)), strict=True))
        for name, words in self.lemmas_by_name.items():
            ids.setdefault(name, ids[words[0]])
        return ids

    @cached_property
    def lemmas_by_name(self) -> dict[str, list[str]]:
        """The words that each form or bare lemma may stand for: first those of that lemma, each kind by frequency."""
        if "forms" not in self.records:
            return {}
        is_tagged = self.tokeniser.tagged
        lemmas: dict[str, list[str]] = defaultdict(list)
        for word in self.words:
            lemmas[split_tag(word)[0] if is_tagged else word].append(word)
        forms = self.read("forms", "form", "word").to_pydict()
        for form, word in zip(forms["form"], forms["word"], strict=True):
            for name in [form, f"{form}_{split_tag(word)[1]}"] if is_tagged else [form]:
                if word not in lemmas[name]:
                    lemmas[name].append(word)
        return dict(lemmas)

    def count_of(self, word: str) -> int:
        """Give the count of a word as the tables spell it, or 0 if it is not in the vocabulary."""
        return int(self.word_counts[self.ids[word]]) if word in self.ids else 0

    def spell(self, typed: str) -> str:
        """Give the vocabulary's word for a term that a user typed, or the likeliest spelling if it has none."""
        spelled = self.spell_form(typed)
        if "forms" not in self.records:
            return spelled
        if spelled not in self.ids:  # The corpus may lack this form.
            spelled = " ".join(self.list_lemmas(word)[0] for word in spelled.split(" ") if word)
        return self.words[self.ids[spelled]] if spelled in self.ids else spelled

    def list_lemmas(self, form: str) -> list[str]:
        """List the words that a form may stand for in a release of lemmas, the likeliest first."""
        if form in self.lemmas_by_name:
            return self.lemmas_by_name[form]
        if form in self.ids:
            return [form]
        bare, tag = split_tag(form)
        guesses = (self.tokeniser.spell(choose_lemma(written, self.language, tag)) for written in (bare, bare.title()))
        lemmas = [f"{lemma}_{tag}" if tag else lemma for lemma in dict.fromkeys([*guesses, bare])]
        return sorted(lemmas, key=lambda lemma: lemma not in self.ids)

    def spell_form(self, typed: str) -> str:
        """Spell a term as the vocabulary does, without turning it into a lemma.

        Its words may have been cut and spelled by other rules than today's: a corpus may come tokenised, with words
        such as `a|b`, and an older release has ligatures, and phrases such as `node . js`.
        """
        whole = self.tokeniser.spell(typed.strip())
        if whole in self.ids:
            return whole
        tokenised = self.tokeniser.word(typed)
        if tokenised in self.ids:
            return tokenised
        unfolded = unicodedata.normalize("NFC", typed.strip().lower() if self.tokeniser.lowercase else typed.strip())
        if unfolded in self.ids:
            return unfolded
        return self._phrases_by_letters.get(whole.replace(" ", ""), tokenised)

    @cached_property
    def _phrases_by_letters(self) -> dict[str, str]:
        """Each phrase under its spelling without spaces, unless it is of ASCII words, which spaces do tell apart."""
        phrases = {word.replace(" ", ""): word for word in self.words if " " in word}
        return {letters: word for letters, word in phrases.items() if not (letters.isascii() and letters.isalnum())}

    def hold_to(self, typed: str, pos: str | None) -> str:
        """Give a typed word the tag of a part of speech, if one is asked for."""
        if pos is None:
            return typed
        if not self.tokeniser.tagged:
            raise UsageError("this release has no parts of speech: refresh a tagged corpus with corpus.unit=lemma-pos")
        return f"{split_tag(self.tokeniser.spell(typed.strip()))[0]}_{parse_part_of_speech(pos)}"

    def id_of(self, typed: str, pos: str | None = None) -> int:
        typed = self.hold_to(typed, pos)
        word = self.spell(typed)
        if word not in self.ids:
            leeway = TYPO_LETTERS + TAG_LETTERS if self.tokeniser.tagged else TYPO_LETTERS
            similar = [known for known in self.words if abs(len(known) - len(word)) <= leeway]
            raise UsageError(f"{typed!r} is not in the vocabulary{nearest_hint(word, similar, or_all=False)}")
        return self.ids[word]
