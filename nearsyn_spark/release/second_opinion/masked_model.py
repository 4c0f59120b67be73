"""A pretrained masked language model, such as BERT. Only this module imports the extra `transformer`.

A word that the model cuts into k pieces is put in as k masks, which are filled from left to right:

    log P(word) = Σ log P(piece i | the context, the pieces before it, and masks for it and those after it)
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from transformers import AutoModelForMaskedLM, AutoTokenizer

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.release.second_opinion.questions import CHARACTERS_READ, REACH, Question

MOST_PIECES_A_WORD = 16  # Each piece costs a pass through the model.
PIECES_A_BATCH = 2048  # Larger batches are no quicker on a CPU.

Pieces = tuple[int, ...]


class Frame(NamedTuple):
    """What the model is shown on each side of the gap, with its own markers."""

    before: Pieces
    after: Pieces


class Target(NamedTuple):
    """A piece whose probability is wanted, and the word of the question that it belongs to."""

    question: int
    word: int
    piece: int


class MaskedModel:
    def __init__(self, name: str) -> None:
        """Load a model from a folder, or by its name on the Hugging Face hub. None of the model's own code is run."""
        self._model, self._tokeniser = _load(name)
        self._mask: int = self._tokeniser.mask_token_id
        self._model.base_model.register_forward_hook(self._keep_first_masks, with_kwargs=True)

        # The markers that the model expects around one text, and between two, show around masks that stand for them.
        mask = self._tokeniser.mask_token
        self._opening, self._closing = self._split_at_masks(self._tokeniser(mask)["input_ids"])
        _, self._separator, _ = self._split_at_masks(self._tokeniser(mask, mask)["input_ids"])

    def log_probabilities(self, questions: Sequence[Question]) -> list[Array]:
        """Return for each question the log-probability of each of its words, or NaN if the model cannot spell it."""
        answers = [np.full(len(question.words), np.nan) for question in questions]
        targets_of_input: dict[Pieces, list[Target]] = defaultdict(list)  # Words of one piece share an input.
        for number, question in enumerate(questions):
            frame = self._make_frame(question)
            for place, word in enumerate(question.words):
                pieces = self._cut_word(word, question.before)
                if not 0 < len(pieces) <= MOST_PIECES_A_WORD or self._tokeniser.unk_token_id in pieces:
                    continue
                answers[number][place] = 0
                for filled, piece in enumerate(pieces):
                    gap = pieces[:filled] + (self._mask,) * (len(pieces) - filled)
                    targets_of_input[frame.before + gap + frame.after].append(Target(number, place, piece))

        for batch in _batch_by_length(list(targets_of_input)):
            for pieces, predicted in zip(batch, self._predict(batch), strict=True):
                for target in targets_of_input[pieces]:
                    answers[target.question][target.word] += predicted[target.piece]
        return answers

    def _cut(self, text: str) -> Pieces:
        """Cut a user's text into pieces. A `[MASK]` or a `[SEP]` in it stays text."""
        encoded = self._tokeniser(text, add_special_tokens=False, split_special_tokens=True)
        return tuple(encoded["input_ids"])

    def _cut_word(self, word: str, before: str) -> Pieces:
        """Some models take the space before a word as a part of its first piece."""
        follows_space = before[-1:].isspace()
        return self._cut(f" {word}" if follows_space else word)

    def _cut_before(self, before: str) -> Pieces:
        return self._cut(before[-CHARACTERS_READ:].rstrip())[-REACH:]

    def _make_frame(self, question: Question) -> Frame:
        after = self._cut(question.after[:CHARACTERS_READ])[:REACH]
        opening = self._opening
        if written := question.written:
            word = self._cut_word(written.word, written.before)[:MOST_PIECES_A_WORD]
            opening += self._cut_before(written.before) + word + after + self._separator
        return Frame(opening + self._cut_before(question.before), after + self._closing)

    def _split_at_masks(self, pieces: Sequence[int]) -> list[Pieces]:
        runs: list[Pieces] = [()]
        for piece in pieces:
            if piece == self._mask:
                runs.append(())
            else:
                runs[-1] += (piece,)
        return runs

    def _predict(self, batch: list[Pieces]) -> Array:
        """Return for each input the log-probability of every piece at its first mask."""
        padded = self._tokeniser.pad({"input_ids": [list(pieces) for pieces in batch]}, return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(**padded).logits
            return logits[:, 0].log_softmax(dim=-1).numpy()

    def _keep_first_masks(self, _encoder: Any, arguments: tuple, keywords: dict[str, Any], output: Any) -> Any:
        """Pass on only the state of each input's first mask. Predicting the other places takes a third of the time."""
        pieces = arguments[0] if arguments else keywords["input_ids"]
        first_masks = (pieces == self._mask).int().argmax(dim=1)
        output["last_hidden_state"] = output["last_hidden_state"][torch.arange(len(pieces)), first_masks, None]
        return output


def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, loading = AutoModelForMaskedLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        tokeniser = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, the weights' formats and each architecture raise their own kinds.
        source = "folder" if os.path.isdir(name) else "hub, and there is no such folder"
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name} cannot be loaded as a masked language model from the {source}: {cause}") from error
    # Missing weights would be filled with random numbers.
    if loading["missing_keys"] or model.config.is_encoder_decoder or tokeniser.mask_token_id is None:
        raise InputError(f"{name} was not trained to fill masks: name a model such as BERT or RoBERTa")
    if len(tokeniser) <= len(tokeniser.all_special_ids):
        raise InputError(f"{name} lacks its tokeniser's vocabulary, such as tokenizer.json")
    return model, tokeniser


def _batch_by_length(inputs: list[Pieces]) -> Iterator[list[Pieces]]:
    """Yield batches of inputs that are about as long as each other, so that little is padding."""
    batch: list[Pieces] = []
    for pieces in sorted(inputs, key=len):
        if batch and (len(batch) + 1) * len(pieces) > PIECES_A_BATCH:
            yield batch
            batch = []
        batch.append(pieces)
    if batch:
        yield batch
