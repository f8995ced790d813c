"""Load the gold groups that lexicons are scored against, and compute the scores."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from common import Row, read_rows
from sklearn.metrics import adjusted_rand_score, f1_score, rand_score

PAIRS = {
    "oats-hotels": "hotels",
    "memd-restaurant": "restaurants",
    "memd-clothing": "apparel",
    "mabsa-phones": "mabsa-phones",
}
OTHER_PAIRS = {
    "memd-hotel": "memd-hotel",
    "memd-laptop": "memd-laptop",
    "semeval16-restaurants": "restaurants",
    "memd-books": "memd-books",
}
"""Both mappings pair a gold set with the texts from which its lexicon is learnt."""

CATCH_ALLS = {"hotel", "restaurant", "laptop", "overall", "buyer attitude", "polarity"}
CLOTHING_GROUPS = {"quality", "size", "looking", "service", "price"}
PRONOUNS = {"it", "they", "them", "these", "this", "those", "that", "he", "she", "one", "this one"}
FEWEST_TRAIN_MENTIONS = 20


@dataclass(frozen=True)
class Labelled:
    """A text, and the spans in it that belong to a gold group."""

    text: str
    spans: list[tuple[int, int]]
    groups: list[str]


def split_rows(data: Path, name: str, *splits: str) -> list[Row]:
    paths = (data / "gold" / f"{name}.{split}.jsonl.gz" for split in splits)
    return [row for path in paths if path.exists() for row in read_rows(path)]


def source_reviews(data: Path, source: str) -> list[Row]:
    """Return the unlabelled reviews from which a lexicon is learnt."""
    stream = data / "streams" / f"{source}.jsonl.gz"
    if not stream.exists():
        rows = split_rows(data, source, "train", "dev", "test")
        return [{"text": row["text"], "category": source} for row in rows]
    reviews = list(read_rows(stream))
    return reviews[-10_000:] if source == "restaurants" else reviews


def group_of(name: str, category: str) -> str | None:
    category = category.lower()
    entity, _, attribute = category.partition("#" if "#" in category else " ")
    if "price" in category:
        return "price"
    if name == "memd-clothing":
        return next((part for part in (entity, attribute) if part in CLOTHING_GROUPS), None)
    return None if entity in CATCH_ALLS else entity


def labelled(data: Path, name: str) -> tuple[list[Labelled], list[Labelled]]:
    """Return the train split, and dev with test, without the groups that are rare in train."""

    def grouped(row: Row) -> list[tuple[tuple[int, int], str]]:
        return [
            ((term["start"], term["end"]), group)
            for term in row["terms"]
            if (group := group_of(name, term.get("category") or "overall"))
            and row["text"][term["start"] : term["end"]].lower() not in PRONOUNS
        ]

    def keep(rows: list[Row]) -> list[Labelled]:
        kept = []
        for row in rows:
            if pairs := [pair for pair in grouped(row) if sizes[pair[1]] >= FEWEST_TRAIN_MENTIONS]:
                kept.append(Labelled(row["text"], *map(list, zip(*pairs, strict=True))))
        return kept

    train = split_rows(data, name, "train")
    sizes = Counter(group for row in train for _, group in grouped(row))
    return keep(train), keep(split_rows(data, name, "dev", "test"))


def all_groups(rows: list[Labelled]) -> list[str]:
    return [group for row in rows for group in row.groups]


def commonest_groups(aspects: list[str], groups: list[str]) -> defaultdict[str, str]:
    """Map each aspect to its commonest group, and an unseen aspect to the commonest of all."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for aspect, group in zip(aspects, groups, strict=True):
        votes[aspect][group] += 1
    [(usual, _)] = Counter(groups).most_common(1)
    return defaultdict(lambda: usual, {a: count.most_common(1)[0][0] for a, count in votes.items()})


def scores(aspects: list[str], groups: list[str], mapping: dict[str, str]) -> list[float]:
    """Return the Rand index, the adjusted Rand index and macro-F1."""
    mapped = [mapping[aspect] for aspect in aspects]
    return [
        rand_score(groups, aspects),
        adjusted_rand_score(groups, aspects),
        f1_score(groups, mapped, average="macro"),
    ]
