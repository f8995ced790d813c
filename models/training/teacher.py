"""The teacher: a Hugging Face encoder with the tagger's outputs, slow but quick to learn."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ..errors import UserError
from ..tagger.network import COLUMNS, OPINION, POLARITY, SENTENCE
from .labels import Labelled, word_starts
from .lessons import Lesson, sentence_spans
from .loss import sentence_means, tagging_loss
from .schedule import best_device, set_rates

_HEADS = "heads.safetensors"
_MOST_TOKENS = 512
_HEADS_RATE = 1e-3
_SENTENCES_PER_PASS = 64


class Teacher(nn.Module):
    def __init__(self, encoder: str) -> None:
        """`encoder` is a name on the Hugging Face hub, or a folder."""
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
        self.to(best_device())

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _HEADS).is_file():
            raise UserError(f"{folder} is no teacher. Make one with `aspectstream train teacher`.")
        teacher = cls(str(folder))
        load_model(teacher.heads, folder / _HEADS)
        return teacher

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        save_model(self.heads, str(folder / _HEADS))

    def forward(self, texts: list[str], starts: list[list[int]]) -> tuple[Tensor, Tensor, Tensor]:
        """Each word's logits, read at its first token; its sentence; and each sentence's length."""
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
        with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
            states = self.encoder(**tokens.to(device)).last_hidden_state
        return self.heads(states[sentences, positions.to(device)].float()), sentences, lengths

    def learn(
        self, lessons: Sequence[Lesson], epochs: int, batch_size: int, rate: float
    ) -> Iterator[float]:
        """Yield the share of the work done, after each batch."""
        self.train()
        optimisers = [
            torch.optim.AdamW(self.encoder.parameters(), rate),
            torch.optim.AdamW(self.heads.parameters(), _HEADS_RATE),
        ]
        order = [lessons[at] for _ in range(epochs) for at in torch.randperm(len(lessons)).tolist()]
        for at in range(0, len(order), batch_size):
            self.zero_grad()
            torch.autograd.backward(self._loss(order[at : at + batch_size]))
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            set_rates(optimisers, (at + 1) / len(order))
            for optimiser in optimisers:
                optimiser.step()
            yield at / len(order)

    def _loss(self, batch: list[Lesson]) -> Tensor:
        logits, sentences, lengths = self([each.text for each in batch], [e.starts for e in batch])
        chances = torch.from_numpy(np.concatenate([each.chances for each in batch])).to(logits)
        known = torch.from_numpy(np.stack([each.known for each in batch])).to(logits)
        return tagging_loss(logits, chances, sentences, lengths, known[sentences])

    @torch.inference_mode()
    def chances(self, texts: list[str], starts: list[list[int]]) -> Tensor:
        self.eval()
        logits, sentences, lengths = self(texts, starts)
        chances: Tensor = logits.sigmoid()
        chances[:, POLARITY] = logits[:, POLARITY].softmax(dim=1)
        whole = sentence_means(logits[:, SENTENCE], sentences, lengths)
        chances[:, SENTENCE] = whole.sigmoid()[sentences]
        return chances


def label_texts(
    teachers: Sequence[Teacher], texts: Sequence[str], source: str, language: str
) -> Labelled | None:
    """The teachers' mean chances for each distinct sentence. None if there is no sentence."""
    found = dict.fromkeys(texts[at][slice(*span)] for at, span in sentence_spans(texts, language))
    if not found:
        return None
    sentences = sorted(found, key=len)  # Saves padding.
    starts = [word_starts(sentence, language) for sentence in sentences]
    chances = []
    for at in range(0, len(sentences), _SENTENCES_PER_PASS):
        part = slice(at, at + _SENTENCES_PER_PASS)
        votes = [teacher.chances(sentences[part], starts[part]) for teacher in teachers]
        chances.append(torch.stack(votes).mean(dim=0).numpy(force=True))
    return Labelled(sentences, [source] * len(sentences), starts, np.concatenate(chances))
