"""What both the teacher and the student are asked to get right about each word."""

import torch
from torch import Tensor
from torch.nn import functional

from ..tagger.network import CONTINUES, OPINION, POLARITY, SENTENCE, STANCE, TARGET, TERM

_SENTENCE_WEIGHT = 0.15
_STANCE_WEIGHT = 0.6


def tagging_loss(logits: Tensor, chances: Tensor, sentences: Tensor, lengths: Tensor) -> Tensor:
    """Return the cross-entropy over a batch's words. A label that is NaN costs nothing."""
    known, chances = ~chances.isnan(), chances.nan_to_num()
    log_polarity = logits[:, POLARITY].log_softmax(-1)
    binary = known * functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
    named = torch.maximum(chances[:, TERM], chances[:, TARGET])
    spans = binary[:, TERM] + binary[:, TARGET] + binary[:, OPINION] + named * binary[:, CONTINUES]
    polarity = -(chances[:, POLARITY] * log_polarity).sum(-1)
    weight = 0.15 + 6 * named + chances[:, OPINION]
    stances = _STANCE_WEIGHT * binary[:, STANCE].sum(-1)
    whole = functional.binary_cross_entropy_with_logits(
        sentence_means(logits[:, SENTENCE], sentences, lengths),
        sentence_means(chances[:, SENTENCE], sentences, lengths).clamp(0, 1),
        weight=sentence_means(known[:, SENTENCE].float(), sentences, lengths),
    )
    return (spans + weight * polarity + stances).mean() + _SENTENCE_WEIGHT * whole


def sentence_means(values: Tensor, sentences: Tensor, lengths: Tensor) -> Tensor:
    sums = values.new_zeros(len(lengths), values.shape[1]).index_add(0, sentences, values)
    return sums / lengths[:, None]
