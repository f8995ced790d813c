"""Time the whole `aspectstream tag --lexicon` process on one core, beside VADER and BERT-base.

Times are CPU time.
"""

import tempfile
import time
from itertools import islice
from pathlib import Path

from common import Row, arguments, aspectstream, read_rows, write_rows
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from aspectstream.models.training.teacher_examples import sentence_spans

STREAMS = {"tablets": None, "womens-clothing": None, "restaurants": 10_000}
"""These streams have short, middling and long reviews. A number limits how many are taken."""
BERT_REVIEWS, BERT_BATCH = 40, 16


def sentences_of(reviews: list[Row]) -> list[str]:
    texts = [text for review in reviews for key in ("title", "text") if (text := review.get(key))]
    return [texts[at][start:end] for at, (start, end) in sentence_spans(texts, "en")]


def vader_seconds(sentences: list[str]) -> float:
    """Return VADER's CPU time for scoring alone, with no starting, reading or writing."""
    score = SentimentIntensityAnalyzer().polarity_scores
    started = time.process_time()
    for sentence in sentences:
        score(sentence)
    return time.process_time() - started


def bert_seconds(sentences: list[str]) -> float:
    """Return the CPU time of one BERT pass over each sentence. Its weights do not affect this."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    model, ordered = BertModel(BertConfig()).eval(), sorted(sentences, key=len)
    batches = [
        tokenizer(ordered[at : at + BERT_BATCH], padding=True, return_tensors="pt")
        for at in range(0, len(ordered), BERT_BATCH)
    ]
    with torch.inference_mode():
        model(**batches[0])
        started = time.process_time()
        for batch in batches:
            model(**batch)
    return time.process_time() - started


def report_stream(name: str, reviews: list[Row], folder: Path, repeats: int) -> float:
    """Print a stream's row of the table, and return the seconds that a review takes."""
    path, sentences = write_rows(folder / "reviews.jsonl", reviews), sentences_of(reviews)
    aspectstream("lexicon", "build", path, "-o", lexicon := folder / "lexicon.json")
    rounds = [
        (aspectstream("tag", path, "--lexicon", lexicon, cores=1), vader_seconds(sentences))
        for _ in range(repeats)
    ]
    ours, vader = min(run.cpu_seconds for run, _ in rounds), min(each for _, each in rounds)
    words = sum(len(sentence.split()) for sentence in sentences) / len(reviews)
    print(
        f"| {name} | {words:.0f} | {len(reviews) / ours:,.0f} | {len(reviews) / vader:,.0f} "
        f"| {vader / ours:.2f} | {max(run.megabytes for run, _ in rounds):.0f} |",
        flush=True,
    )
    return ours / len(reviews)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="the best of this many counts")
    args = parser.parse_args()
    streams = {
        name: list(islice(read_rows(args.data / "streams" / f"{name}.jsonl.gz"), most))
        for name, most in STREAMS.items()
    }
    print("| Stream | Words a review | Reviews/s | VADER's | Ratio | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        cost = {
            n: report_stream(n, each, Path(folder), args.repeats) for n, each in streams.items()
        }
        one = write_rows(Path(folder, "one.jsonl"), streams["womens-clothing"][:1])
        cold = min((aspectstream("tag", one, cores=1) for _ in range(3)), key=lambda r: r.seconds)
    print(f"\nOne review from a cold start: {cold.seconds:.2f} s, {cold.cpu_seconds:.2f} s of CPU.")

    clothing = streams["womens-clothing"]
    sample = clothing[:: len(clothing) // BERT_REVIEWS]
    bert = bert_seconds(sentences_of(sample)) / len(sample)
    ratio = bert / cost["womens-clothing"]
    print(
        f"BERT-base on womens-clothing: {1 / bert:.1f} reviews/s; `tag` is {ratio:.0f} times that."
    )


if __name__ == "__main__":
    main()
