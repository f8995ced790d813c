"""Do hotels' aspect scores track their guests' own sub-ratings, once overall stars are taken out?

The baseline is VADER's mean score of the sentences that hold one of an aspect's keywords.
"""

import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from common import Row, arguments, aspectstream, read_rows, write_rows
from scipy.stats import spearmanr
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from aspectstream.models.lexicon.matcher import Matcher
from aspectstream.processors.database.engine import Database
from aspectstream.processors.queries.versions import lexicon_of

KEYWORDS = {
    "value": "price value worth cost money expensive cheap rate overpriced",
    "rooms": "room suite bed bathroom view",
    "location": "location located walk distance neighborhood station",
    "cleanliness": "cleanliness clean dirty spotless filthy smell stain",
    "service": "service staff helpful friendly rude concierge desk",
}
"""Our aspect for a sub-rating is whichever the lexicon gives its first keyword."""
FEWEST_RATINGS = (10, 20, 30, 40)
Scores = dict[str, dict[str, float]]
"""Scores are keyed by sub-rating and then by hotel."""


def our_scores(rows: list[Row]) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        unrated = ({k: v for k, v in row.items() if k != "aspect_ratings"} for row in rows)
        aspectstream("run", write_rows(Path(folder, "in.jsonl"), unrated), "--state", folder)
        exported = aspectstream("export", "aspects", "--state", folder).rows()
        with Database(Path(folder, "state.sqlite")) as database, database.read() as db:
            matcher = Matcher(lexicon_of(db, "hotels", "en"))
    scores = {}
    for name, words in KEYWORDS.items():
        place = matcher.place_term(words.split()[0])
        print(f"{name} is scored by the aspect {place.aspect!r}")
        own = (r for r in exported if (r["language"], r["aspect_id"]) == ("en", place.aspect_id))
        scores[name] = {row["product_id"]: row["score"] for row in own}
    return scores


def vader_scores(hotels: dict[str, list[Row]]) -> Scores:
    vader = SentimentIntensityAnalyzer()
    patterns = {
        name: re.compile(rf"\b({words.replace(' ', '|')})s?\b", re.IGNORECASE)
        for name, words in KEYWORDS.items()
    }
    said: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in KEYWORDS}
    for hotel, reviews in hotels.items():
        for sentence in (s for row in reviews for s in re.split(r"(?<=[.!?])\s*", row["text"])):
            if names := [name for name, pattern in patterns.items() if pattern.search(sentence)]:
                score = vader.polarity_scores(sentence)["compound"]
                for name in names:
                    said[name][hotel].append(score)
    return {name: {hotel: mean(each) for hotel, each in own.items()} for name, own in said.items()}


def correlation(
    hotels: dict[str, list[Row]], name: str, scores: dict[str, float], fewest: int
) -> tuple[float, int]:
    """Return Spearman's correlation with overall stars taken out, and the number of hotels.

    A hotel with no opinion on the aspect takes the mean score.
    """
    table, usual = [], mean(scores.values())
    for hotel, reviews in hotels.items():
        given = [r["aspect_ratings"][name] for r in reviews if name in r.get("aspect_ratings", {})]
        if len(given) >= fewest:
            stars = mean(row["rating"] for row in reviews)
            table.append((stars, mean(given), scores.get(hotel, usual)))
    stars, *columns = np.array(table).T
    residuals = [each - np.polyval(np.polyfit(stars, each, 1), stars) for each in columns]
    return spearmanr(*residuals).statistic, len(table)


def main() -> None:
    rows = list(read_rows(arguments(__doc__).parse_args().data / "streams/hotel-regulars.jsonl.gz"))
    hotels: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        hotels[row["product_id"]].append(row)
    hotels = {hotel: own for hotel, own in hotels.items() if len(own) >= FEWEST_RATINGS[0]}
    methods = {"aspectstream": our_scores(rows), "keywords, VADER": vader_scores(hotels)}
    print(f"{'ratings':>8}{'hotels':>9}  {'':16}", *(f"{name:>11}" for name in [*KEYWORDS, "mean"]))
    for fewest in FEWEST_RATINGS:
        for method, scores in methods.items():
            found = (correlation(hotels, name, scores[name], fewest) for name in KEYWORDS)
            values, sizes = zip(*found, strict=True)
            figures = (f"{value:11.3f}" for value in [*values, mean(values)])
            print(f"{fewest:7}+{f'{min(sizes)}-{max(sizes)}':>9}  {method:16}", *figures)


if __name__ == "__main__":
    main()
