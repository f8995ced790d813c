"""What both the teacher and the student are asked to get right about each word."""

import torch
from torch import Tensor
from torch.nn import functional

from ..tagger.network import CONTINUES, OPINION, POLARITY, SENTENCE, TARGET, TERM

_SENTENCE_WEIGHT = 0.15


def tagging_loss(
    logits: Tensor, chances: Tensor, sentences: Tensor, lengths: Tensor, known: Tensor | None = None
) -> Tensor:
    """Cross-entropy, with a row for each word. `known` is 0 for each chance that nobody gave."""
    log_polarity = logits[:, POLARITY].log_softmax(-1)
    binary = functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
    binary = binary if known is None else binary * known
    named = torch.maximum(chances[:, TERM], chances[:, TARGET])
    spans = binary[:, TERM] + binary[:, TARGET] + binary[:, OPINION] + named * binary[:, CONTINUES]
    polarity = -(chances[:, POLARITY] * log_polarity).sum(-1)
    weight = 0.15 + 6 * named + chances[:, OPINION]
    whole = functional.binary_cross_entropy_with_logits(
        sentence_means(logits[:, SENTENCE], sentences, lengths),
        sentence_means(chances[:, SENTENCE], sentences, lengths).clamp(0, 1),
    )
    return (spans + weight * polarity).mean() + _SENTENCE_WEIGHT * whole


def sentence_means(values: Tensor, sentences: Tensor, lengths: Tensor) -> Tensor:
    sums = values.new_zeros(len(lengths), values.shape[1]).index_add(0, sentences, values)
    return sums / lengths[:, None]
