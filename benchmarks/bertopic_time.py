"""Compare the default lexicon build's CPU time with BERTopic's, on the same text and one thread."""

import os
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

from common import arguments, aspectstream, read_rows, write_rows

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def time_build(texts: list[str]) -> float:
    """Return the CPU time of the whole command: starting, reading, tagging and learning."""
    with tempfile.TemporaryDirectory() as folder:
        reviews = write_rows(Path(folder, "reviews.jsonl"), ({"text": text} for text in texts))
        run = aspectstream("lexicon", "build", reviews)
    print(f"lexicon build: {run.cpu_seconds:.0f} CPU s, {run.megabytes:.0f} MB", flush=True)
    return run.cpu_seconds


def time_bertopic(sentences: list[str]) -> float:
    """Return the CPU time of BERTopic's default stages, without imports or loading its encoder."""
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    start = time.process_time()
    embeddings = encoder.encode(sentences)
    embedding = time.process_time() - start
    BERTopic(embedding_model=encoder).fit(sentences, embeddings)
    seconds = time.process_time() - start
    print(f"BERTopic: {seconds:.0f} CPU s, of which embedding took {embedding:.0f}")
    return seconds


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--reviews", type=int, default=20_000)
    parser.add_argument("--without-bertopic", action="store_true", help="Skip its 15 minutes.")
    given = parser.parse_args()
    for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    os.environ |= {"LOKY_MAX_CPU_COUNT": "1", "TOKENIZERS_PARALLELISM": "false"}

    rows = islice(read_rows(given.data / "streams/womens-clothing.jsonl.gz"), given.reviews)
    texts = [row["text"] for row in rows]
    sentences = [part for text in texts for part in SENTENCE_END.split(text) if part.strip()]
    print(f"{len(texts):,} reviews, {len(sentences):,} sentences", flush=True)
    ours = time_build(texts)
    if not given.without_bertopic:
        print(f"The build takes {ours / time_bertopic(sentences):.1%} of BERTopic's time.")


if __name__ == "__main__":
    main()
