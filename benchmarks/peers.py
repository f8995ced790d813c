"""Plot accuracy against speed, beside VADER, BERT-base and MiniLM in int8, in docs/peers.png."""

import tempfile
import time
from itertools import groupby
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
import msgspec
import numpy as np
from accuracy import tag_both_ways  # It loads aspectstream, which turns off telemetry.
from common import arguments, aspectstream, read_rows
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from onnxruntime.quantization import quantize_dynamic
from tag_speed import bert_seconds, sentences_of, vader_seconds
from tokenizers import Tokenizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from aspectstream.models.discovery.options import DEFAULT_ENCODER
from aspectstream.models.tagger.gold import Gold
from aspectstream.models.tagger.scorecard import score_polarity

TEST_SETS = ("semeval14-restaurants", "semeval14-laptops")
BERT_AS_PUBLISHED = mean([84.5, 79.0])
PICTURE = Path(__file__).parent.parent / "docs" / "peers.png"


def our_accuracy(gold: list[Gold]) -> float:
    return 100 * score_polarity([each.terms for each in gold], tag_both_ways(gold, [])[0]).accuracy


def vader_accuracy(gold: list[Gold]) -> float:
    """Return VADER's accuracy when each term takes its sentence's polarity."""
    score = SentimentIntensityAnalyzer().polarity_scores
    hits = []
    for each in gold:
        tone = score(each.text)["compound"]
        guess = "positive" if tone >= 0.05 else "negative" if tone <= -0.05 else "neutral"
        hits += [term.polarity == guess for term in each.terms if term.polarity != "conflict"]
    return 100 * mean(hits)


def minilm_seconds(sentences: list[str]) -> float:
    """Return the CPU time of one MiniLM pass over each sentence, batched by length."""
    tokenizer = Tokenizer.from_pretrained(DEFAULT_ENCODER)
    tokenizer.no_padding()
    ordered = sorted((tokenizer.encode(sentence).ids for sentence in sentences), key=len)
    options = SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        quantised = Path(folder, "int8.onnx")
        quantize_dynamic(hf_hub_download(DEFAULT_ENCODER, "onnx/model.onnx"), quantised)
        session = InferenceSession(quantised, options)
    started = time.process_time()
    for _, batch in groupby(ordered, len):
        ids = np.array(list(batch))
        session.run(
            None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        )
    return time.process_time() - started


def draw(points: dict[str, tuple[float, float]], minilm_rate: float) -> None:
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name, (rate, accuracy) in points.items():
        colour = "#0b6e4f" if name == "aspectstream" else "#555555"
        axes.scatter(rate, accuracy, 70, "white" if "quoted" in name else colour, edgecolors=colour)
        axes.annotate(name, (rate, accuracy), (0, 9), textcoords="offset points", ha="center")
    axes.axvline(minilm_rate, color="#999999", linestyle=":")
    axes.annotate(" MiniLM in int8\n (speed only)", (minilm_rate, 66), color="#555555")
    axes.set(xscale="log", xlim=(1, 20_000), ylim=(64, 90))
    axes.set_xlabel("Reviews a second on one core (womens-clothing)")
    axes.set_ylabel("Accuracy on SemEval-14, %")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PICTURE, dpi=120)


def main() -> None:
    data = arguments(__doc__).parse_args().data
    stream = data / "streams" / "womens-clothing.jsonl.gz"
    reviews = list(read_rows(stream))
    paths = [data / "gold" / f"{name}.test.jsonl.gz" for name in TEST_SETS]
    golds = [[msgspec.convert(row, Gold) for row in read_rows(path)] for path in paths]
    few, some = reviews[::500], reviews[::50]
    points = {
        "aspectstream": (
            len(reviews) / aspectstream("tag", stream, cores=1).cpu_seconds,
            mean(map(our_accuracy, golds)),
        ),
        "VADER": (
            len(reviews) / vader_seconds(sentences_of(reviews)),
            mean(map(vader_accuracy, golds)),
        ),
        "BERT-base\n(accuracy quoted)": (
            len(few) / bert_seconds(sentences_of(few)),
            BERT_AS_PUBLISHED,
        ),
    }
    minilm_rate = len(some) / minilm_seconds(sentences_of(some))
    for name, (rate, accuracy) in points.items():
        print(f"{name.split()[0]}: {rate:,.1f} reviews/s, accuracy {accuracy:.1f}")
    print(f"MiniLM in int8: {minilm_rate:,.1f} reviews/s")
    draw(points, minilm_rate)


if __name__ == "__main__":
    main()
