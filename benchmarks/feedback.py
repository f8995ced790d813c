"""Measure what corrections teach, what wrong ones do, and how far confidence can be trusted.

The slang sentences are model-written. The gold corrections come from dev sets, which the tagger
never trained on, and which the learner's rates were not chosen on.
"""

import json
import random
import tempfile
import time
from collections import Counter
from itertools import chain, compress
from pathlib import Path

import numpy as np
from common import Row, arguments, aspectstream, read_rows, write_rows
from msgspec import convert
from msgspec.structs import replace

from aspectstream.models.lexicon.filing import Filer
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon
from aspectstream.models.sentiment.emotions import Cooccurrence, emotion_of
from aspectstream.models.sentiment.prequential import PrequentialState
from aspectstream.models.sentiment.weights import Adjuster, Example, correctness
from aspectstream.models.sentiment.words import sentiment_words
from aspectstream.models.tagger.reading import POLARITIES
from aspectstream.models.tagger.tagger import Tagger
from aspectstream.models.tagger.taggers import Taggers
from aspectstream.processors.events import Review
from aspectstream.processors.ingest.assign import Assigner, tag

DOMAINS = ("beauty", "electronics", "fashion", "home")
STEPS = (50, 100, 250, 500)
SHUFFLES = 10


def empty_state(folder: Path, name: str) -> tuple[str, Path]:
    """Make a state with a lexicon, so that `run` need not learn one, and return its flags."""
    lexicon = {"category": "general", "aspects": [{"name": "sound"}]}
    state = "--state", folder / name
    aspectstream("lexicon", "publish", write_rows(folder / "lexicon.json", [lexicon]), *state)
    return state


def slang(data: Path, folder: Path) -> None:
    """Teach a slang word by corrections, and print what is learnt and what else changes."""
    cases = list(read_rows(Path(__file__).with_name("slang-cases.jsonl")))
    others = list(read_rows(data / "streams" / "musical-instruments.jsonl.gz"))[:2000]
    texts = [row["text"] for row in cases + others]
    state = empty_state(folder, "slang")

    def send(round_: str) -> list[list[Row]]:
        rows = [{"review_id": f"{round_}{at}", "text": text} for at, text in enumerate(texts)]
        aspectstream("run", write_rows(folder / f"{round_}.jsonl", rows), *state)
        stored = {r["review_id"]: r for r in aspectstream("export", "reviews", *state).rows()}
        return [stored[row["review_id"]]["mentions"] for row in rows]

    before = send("a")
    corrections = (
        {"review_id": f"a{at}", "start": case["start"], "end": case["end"], "polarity": "positive"}
        for at, case in enumerate(cases)
        if case["part"] == "taught"
    )
    aspectstream("feedback", write_rows(folder / "corrections.jsonl", corrections), *state)
    after = send("b")

    unseen = [at for at, case in enumerate(cases) if case["part"] == "unseen"]
    for name, found in (("before", before), ("after", after)):
        praised = sum({each["polarity"] for each in found[at]} == {"positive"} for at in unseen)
        print(f'"Filthy" read as praise {name} 20 corrections: {praised} of {len(unseen)}')
    changed = [
        old["polarity"] != new["polarity"]
        for olds, news in zip(before[len(cases) :], after[len(cases) :], strict=True)
        for old, new in zip(olds, news, strict=True)
    ]
    print(f"Other mentions changed: {sum(changed)} of {len(changed):,} ({np.mean(changed):.2%})")


def accuracy_after_corrections(rows: list[Row], folder: Path, name: str) -> None:
    rows = random.Random(0).sample(rows, len(rows))
    corrections = [
        {"review_id": str(at), **term}
        for at, row in enumerate(rows)
        for term in row["terms"]
        if term["polarity"] in POLARITIES
    ][: STEPS[-1]]
    used = int(corrections[-1]["review_id"]) + 1
    reviews = ({"review_id": str(at), "text": row["text"]} for at, row in enumerate(rows[:used]))
    state, rest = empty_state(folder, name), write_rows(folder / "rest.jsonl", rows[used:])
    aspectstream("run", write_rows(folder / "reviews.jsonl", reviews), *state)
    before = scorecard(rest)
    aspectstream("feedback", write_rows(folder / "corrections.jsonl", corrections), *state)
    after = scorecard(rest, "--category", "general", *state)
    print(
        f"{name}, accuracy on the other {after['count']} terms, before and after 500 corrections: "
        f"{before['accuracy']:.1%}, {after['accuracy']:.1%}"
    )


def scorecard(*words: str | Path) -> Row:
    return json.loads(aspectstream("evaluate", "--json", *words).output)["polarity"]


def gold_examples(rows: list[Row]) -> list[list[Example]]:
    texts = [row["text"] for row in rows]
    spans = [[(term["start"], term["end"]) for term in row["terms"]] for row in rows]
    return [
        [
            Example.of(finding, row["text"], term["polarity"])
            for finding, term in zip(reading.findings, row["terms"], strict=True)
            if term["polarity"] in POLARITIES
        ]
        for row, reading in zip(rows, Tagger.load().read(texts, spans), strict=True)
    ]


def curves(rows: list[Row], name: str) -> None:
    """Print the mean and worst change in accuracy on the remaining terms, over shuffles."""
    by_text = gold_examples(rows)
    (seen := Cooccurrence()).add(row["text"] for row in rows)
    print(f"{name}: points of accuracy after {', '.join(map(str, STEPS))} corrections")
    for kind in ("gold", "20% wrong", "mistakes only"):
        gains = np.array([curve(by_text, seen, kind, seed) for seed in range(SHUFFLES)])
        means = " ".join(f"{gain:+.2f}" for gain in gains.mean(axis=0))
        print(f"  {kind:14}{means}   worst at {STEPS[-1]}: {gains[:, -1].min():+.2f}")


def curve(by_text: list[list[Example]], seen: Cooccurrence, kind: str, seed: int) -> list[float]:
    """Return the gain in accuracy after each number of corrections, for one shuffle.

    For "mistakes only", that many terms are checked, and only the wrong ones are corrected.
    """
    draw, tagger = random.Random(seed), Adjuster({}, {})
    shuffled = draw.sample(by_text, len(by_text))
    used = int(np.searchsorted(np.cumsum(list(map(len, shuffled))), STEPS[-1])) + 1
    given = [example for examples in shuffled[:used] for example in examples]
    rest = [example for examples in shuffled[used:] for example in examples]
    if kind == "20% wrong":
        given = [spoilt(example, draw) if draw.random() < 0.2 else example for example in given]
    sent = [kind != "mistakes only" or not right for right in correctness(tagger, given)]
    state, live, gains = PrequentialState(), tagger, []
    for step in STEPS:
        if state.update(list(compress(given[:step], sent)), seen, live):
            live = Adjuster(state.weights, seen.emotions())
        gains.append(100 * (np.mean(correctness(live, rest)) - np.mean(correctness(tagger, rest))))
    return gains


def spoilt(example: Example, draw: random.Random) -> Example:
    return replace(example, polarity=draw.choice([p for p in POLARITIES if p != example.polarity]))


def stars(data: Path) -> None:
    """Measure two uses of ratings: as examples, and as a check on each source of tone."""
    tagger = Tagger.load()
    rows = [row for row in read_rows(data / "streams" / "apparel.jsonl.gz") if row.get("text")]
    rows = random.Random(0).sample(rows, 7000)
    (seen := Cooccurrence()).add(row["text"] for row in rows[:5000])
    emotions, rows = seen.emotions(), rows[5000:]
    readings, untaught = tagger.read([row["text"] for row in rows]), Adjuster({}, emotions)
    tones = {
        "dictionary": [emotion_of(sentiment_words(row["text"]), emotions) for row in rows],
        "tagger": [reading.score for reading in readings],
        "both": [untaught.refine(reading.score, reading.findings) for reading in readings],
    }
    for name, tone in tones.items():
        correlation = np.corrcoef(tone, [row["rating"] for row in rows])[0, 1]
        print(f"Tone from {name}, correlation with stars: {correlation:.2f}")

    examples = [
        Example.of(finding, row["text"], "positive" if row["rating"] > 3 else "negative")
        for row, reading in zip(rows, readings, strict=True)
        for finding in reading.findings
        if row["rating"] != 3
    ]
    (state := PrequentialState()).update(examples, seen, untaught)
    dev = ("dmaste-fashion", "memd-clothing")
    gold = [row for name in dev for row in read_rows(data / "gold" / f"{name}.dev.jsonl.gz")]
    asked = list(chain.from_iterable(gold_examples(gold)))
    before, after = (
        np.mean(correctness(Adjuster(w, emotions), asked)) for w in ({}, state.weights)
    )
    print(f"Accuracy on {len(asked)} terms before and after stars: {before:.1%}, {after:.1%}")


def cost(data: Path) -> None:
    """Print the CPU time of tagging without and with online weights, alternating by batch."""
    rows = list(read_rows(data / "streams" / "womens-clothing.jsonl.gz"))[:10_000]
    (seen := Cooccurrence()).add(row.get("text", "") for row in rows[:5000])
    weights = {f"opinion:{word}": (0.1, 0.0, -0.1) for word in list(seen.words)[:500]}
    terms = "fit", "size", "fabric", "color", "price", "dress", "top"
    matcher = Filer(Lexicon(category="shop", aspects=[Aspect(name=term) for term in terms]))
    assigners = {
        "without": Assigner("shop/en@1", matcher),
        "with": Assigner("shop/en@1", matcher, "shop/en@1", Adjuster(weights, seen.emotions())),
    }
    reviews, taggers, seconds = convert(rows, list[Review]), Taggers(), Counter[str]()
    tag(taggers, lambda *_: assigners["without"], reviews)
    for first in range(0, len(rows), 1000):
        for name, assigner in assigners.items():
            started = time.process_time()
            tag(taggers, lambda *_, own=assigner: own, reviews[first : first + 1000])
            seconds[name] += time.process_time() - started
    for name, spent in seconds.items():
        each, ratio = spent / len(rows) * 1e6, spent / seconds["without"]
        print(f"Tagging {name} online weights: {each:.0f} µs a review ({ratio:.2f} times)")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--cost", action="store_true", help="Time tagging instead.")
    options = parser.parse_args()
    data = options.data

    def dmaste(part: str) -> list[Row]:
        paths = (data / "gold" / f"dmaste-{domain}.{part}.jsonl.gz" for domain in DOMAINS)
        return [row for path in paths for row in read_rows(path)]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.cost:
            cost(data)
            return
        stars(data)
        slang(data, folder)
        mams = list(read_rows(data / "gold" / "mams.dev.jsonl.gz"))
        for name, rows in (("dmaste", dmaste("dev")), ("mams", mams)):
            accuracy_after_corrections(rows, folder, name)
            curves(rows, name)
        for domain in DOMAINS:
            card = scorecard(data / "gold" / f"dmaste-{domain}.test.jsonl.gz")
            print(f"dmaste-{domain} test, calibration error: {card['calibration_error']:.3f}")


if __name__ == "__main__":
    main()
