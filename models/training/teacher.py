"""The teacher: a Hugging Face encoder with the tagger's outputs, slow but quick to learn."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy.special import expit, logit
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ..errors import UserError
from ..tagger.network import COLUMNS, OPINION, POLARITY, SENTENCE, STANCE, TERM
from .labels import Labelled, word_starts
from .loss import sentence_means, tagging_loss
from .schedule import best_device, half_precision, set_rates
from .teacher_examples import TeacherExample, sentence_spans

_HEADS = "heads.safetensors"
_MOST_TOKENS = 512
_HEADS_RATE = 1e-3
_SENTENCES_PER_PASS = 64
_BATCHES_SORTED = 50
"""So many batches' sentences are sorted by length together, which saves padding."""
_STAR_EVIDENCE = np.array([-0.7, 0.7], np.float32)
"""Added to the logits of complaint and praise at five stars, and taken off at one."""


class Teacher(nn.Module):
    def __init__(self, encoder: str) -> None:
        """Add untrained outputs to `encoder`, which is a name on Hugging Face or a folder."""
        super().__init__()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(encoder)
            self.encoder = AutoModel.from_pretrained(encoder)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not load the encoder {encoder!r} ({type(error).__name__}). "
                "Name a model on Hugging Face, or its folder."
            ) from error
        self.heads = nn.Linear(self.encoder.config.hidden_size, COLUMNS)
        # If nobody marks opinions, this output is never trained, and must stay silent.
        self.heads.weight.data[OPINION], self.heads.bias.data[OPINION] = 0, -4
        self.taught = torch.zeros(COLUMNS, dtype=torch.bool)
        self.to(best_device())

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _HEADS).is_file():
            raise UserError(f"{folder} is no teacher. Make one with `aspectstream train teacher`.")
        teacher = cls(str(folder))
        saved = load_file(folder / _HEADS)
        given = slice(len(saved["bias"]))
        teacher.heads.weight.data[given] = saved["weight"]
        teacher.heads.bias.data[given] = saved["bias"]
        teacher.taught[given] = saved.get("taught", True)
        return teacher

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        save_file({**self.heads.state_dict(), "taught": self.taught}, folder / _HEADS)

    def forward(self, texts: list[str], starts: list[list[int]]) -> tuple[Tensor, Tensor, Tensor]:
        """Return each word's logits and its sentence's number, and each sentence's length."""
        device = self.heads.weight.device
        tokens = self._tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=min(_MOST_TOKENS, self._tokenizer.model_max_length),
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        reached = np.maximum.accumulate(tokens.pop("offset_mapping").numpy()[..., 1], axis=1)
        token = [
            np.searchsorted(ends, at, "right") for ends, at in zip(reached, starts, strict=True)
        ]
        positions = torch.from_numpy(np.concatenate(token).clip(0, reached.shape[1] - 1))
        lengths = torch.tensor(list(map(len, starts)), device=device)
        sentences = torch.repeat_interleave(lengths)
        with half_precision(device):
            states = self.encoder(**tokens.to(device)).last_hidden_state
        return self.heads(states[sentences, positions.to(device)].float()), sentences, lengths

    def learn(
        self, examples: Sequence[TeacherExample], epochs: int, batch_size: int, rate: float
    ) -> Iterator[float]:
        """Fine-tune on the examples, and yield the share of the work done after each batch."""
        self.train()
        self.encoder.get_input_embeddings().requires_grad_(False)  # Few words are seen at all.
        known = np.isfinite([each.chances[0] for each in examples]).sum(axis=0)
        self.taught[: STANCE.start], self.taught[STANCE] = bool(known[TERM]), bool(known[-1])
        optimisers = [
            torch.optim.AdamW(self.encoder.parameters(), rate, fused=True),
            torch.optim.AdamW(self.heads.parameters(), _HEADS_RATE),
        ]
        batches = [batch for _ in range(epochs) for batch in _shuffled(examples, batch_size)]
        for done, batch in enumerate(batches, 1):
            self.zero_grad()
            torch.autograd.backward(self._loss(batch))
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            set_rates(optimisers, done / (len(batches) + 1))
            for optimiser in optimisers:
                optimiser.step()
            yield done / len(batches)

    def _loss(self, batch: list[TeacherExample]) -> Tensor:
        logits, sentences, lengths = self([each.text for each in batch], [e.starts for e in batch])
        chances = torch.from_numpy(np.concatenate([each.chances for each in batch])).to(logits)
        return tagging_loss(logits, chances, sentences, lengths)

    @torch.inference_mode()
    def chances(self, texts: list[str], starts: list[list[int]]) -> Tensor:
        self.eval()
        logits, sentences, lengths = self(texts, starts)
        chances: Tensor = logits.sigmoid()
        chances[:, POLARITY] = logits[:, POLARITY].softmax(dim=1)
        whole = sentence_means(logits[:, SENTENCE], sentences, lengths)
        chances[:, SENTENCE] = whole.sigmoid()[sentences]
        chances[:, ~self.taught] = torch.nan
        return chances


def _shuffled(examples: Sequence[TeacherExample], size: int) -> list[list[TeacherExample]]:
    order = [examples[at] for at in torch.randperm(len(examples)).tolist()]
    for at in range(0, len(order), run := size * _BATCHES_SORTED):
        order[at : at + run] = sorted(order[at : at + run], key=lambda each: len(each.starts))
    return [order[at * size :][:size] for at in torch.randperm(-(-len(order) // size)).tolist()]


def label_texts(
    teachers: Sequence[Teacher],
    texts: Sequence[str],
    priors: Sequence[float],
    source: str,
    language: str,
) -> Labelled | None:
    """The teachers' mean chances for each distinct sentence, or None if there is no sentence.

    A text's prior, from -1 at one star to 1 at five, is a weak label that shifts its stances.
    """
    found = {texts[at][slice(*span)]: priors[at] for at, span in sentence_spans(texts, language)}
    if not found:
        return None
    sentences = sorted(found, key=len)  # Saves padding.
    starts = [word_starts(sentence, language) for sentence in sentences]
    parts = []
    for at in range(0, len(sentences), _SENTENCES_PER_PASS):
        part = slice(at, at + _SENTENCES_PER_PASS)
        votes = [teacher.chances(sentences[part], starts[part]) for teacher in teachers]
        parts.append(torch.stack(votes).nanmean(dim=0).numpy(force=True))
    chances = np.concatenate(parts)
    prior = np.repeat([found[each] for each in sentences], list(map(len, starts)))
    chances[:, STANCE] = expit(logit(chances[:, STANCE]) + prior[:, None] * _STAR_EVIDENCE)
    return Labelled(sentences, [source] * len(sentences), starts, chances)
