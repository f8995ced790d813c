"""Measure what the papers behind the published methods claim."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations, islice, product
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
from common import arguments, read_rows
from grouping import Tag, pair_scores
from grouping_gold import PAIRS, source_reviews
from threadpoolctl import threadpool_limits

from aspectstream.models.discovery.build import build_lexicon
from aspectstream.models.discovery.corpus import Corpus
from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.discovery.options import BuildOptions
from aspectstream.models.discovery.vectors import Centred, word_vectors
from aspectstream.models.lexicon.forms import normal_form
from aspectstream.models.lexicon.matcher import Matcher
from aspectstream.models.papers.adm_lda.documents import Documents
from aspectstream.models.papers.adm_lda.method import COMMON_WORDS
from aspectstream.models.papers.adm_lda.sampler import Priors
from aspectstream.models.papers.hu_liu import frequent
from aspectstream.models.papers.hu_liu.opinions import infrequent_features, nearest_opinions
from aspectstream.models.papers.hu_liu.wordnet import WordNet
from aspectstream.models.papers.parser import parse
from aspectstream.models.papers.topic_cleaning import search
from aspectstream.models.papers.topic_cleaning.cleaning import neighbour_cosine
from aspectstream.models.papers.topic_cleaning.method import raw_and_clean_topics
from aspectstream.models.papers.topic_cleaning.search import mean_coherence
from aspectstream.models.tagger.tagger import Tagger

Topics = list[list[str]]


def corpus_of(rows: Iterable[dict]) -> Corpus:
    texts = [row.get("text", "") for row in rows]
    return Corpus(texts, Tagger.load().read(texts))


def stream(data: Path, name: str, count: int) -> list[dict]:
    return list(islice(read_rows(data / "streams" / f"{name}.jsonl.gz"), count))


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def phrases(data: Path, seeds: int) -> None:
    """Score LDA and ADM-LDA's three variants on the grouping pairs, by their terms alone."""

    def tag_by(corpus: Corpus, options: BuildOptions) -> Tag:
        place = Matcher(build_lexicon(corpus, "reviews", options)).place_term
        return lambda rows: [
            [
                getattr(place(row["text"][s["start"] : s["end"]]), "aspect_id", None)
                for s in row["spans"]
            ]
            for row in rows
        ]

    corpora = {name: corpus_of(source_reviews(data, source)) for name, source in PAIRS.items()}
    print_row("Model", "Seed", *(f"Rand: {name}" for name in PAIRS), "Rand", "ARI", "Macro-F1")
    for seed, variant in product(range(seeds), ["lda", "ngram", "unigram", "bigram"]):
        chosen = (
            {"method": "lda"} if variant == "lda" else {"method": "adm-lda", "variant": variant}
        )
        options = BuildOptions(seed=seed, **chosen)
        scores = [pair_scores(tag_by(corpora[name], options), data, name) for name in PAIRS]
        figures = [*(rand for rand, _, _ in scores), *np.mean(scores, axis=0)]
        print_row(variant, seed, *(f"{figure:.3f}" for figure in figures))


def npmi(held_out: Corpus) -> Callable[[Topics], float]:
    """Make a scorer of how much more than by chance a topic's top ten words share a review."""
    reviews = defaultdict(set)
    for review, words in zip(held_out.text_of_sentence.tolist(), held_out.content, strict=True):
        for word in words:
            reviews[word].add(review)

    def pair(first: str, second: str) -> float:
        a, b, total = reviews[first], reviews[second], len(held_out.texts)
        both = len(a & b)
        return np.log(both * total / len(a) / len(b)) / -np.log(both / total) if both else -1.0

    return lambda topics: mean(mean(pair(*two) for two in combinations(t[:10], 2)) for t in topics)


def cleaning(data: Path) -> None:
    """Print coherence before and after cleaning, for topics from half of 10,000 reviews."""
    print_row("Reviews", "Topics", "Own word2vec", "MiniLM", "Held-out NPMI")
    for name in ("hotels", "womens-clothing", "musical-instruments"):
        rows, options = stream(data, name, 10_000), BuildOptions()
        corpus = corpus_of(rows[::2])
        vectors, common = word_vectors(corpus, options), corpus.vocabulary[:COMMON_WORDS]
        centred = Centred(vectors, common)
        raw, cleaned = raw_and_clean_topics(
            corpus, options, centred, neighbour_cosine(common, centred)
        )
        after = [list(topic) for topic in cleaned.topics]
        size = round(mean(map(len, after)))
        before = [list(topic)[:size] for topic in raw]  # Cut to size, lest length alone decide.
        measures = [
            lambda topics, vectors=vectors: mean_coherence(topics, vectors),
            lambda topics: mean_coherence(topics, load_encoder()),
            npmi(corpus_of(rows[1::2])),
        ]
        pairs = [(measure(before), measure(after)) for measure in measures]
        changes = (f"{old:.3f} → {new:.3f} ({(new - old) / abs(old):+.0%})" for old, new in pairs)
        print_row(name, f"{len(before)} → {len(after)}", *changes)


def priors(data: Path) -> None:
    """Compare the hill climb over priors with its whole grid and the usual priors."""
    print_row("Reviews", "Fits", "Rank in grid", "Coherence: usual priors", "Climb", "Best of grid")
    for name in ("hotels", "womens-clothing"):
        corpus = corpus_of(stream(data, name, 2500))
        vectors = Centred(word_vectors(corpus, BuildOptions()), corpus.vocabulary[:COMMON_WORDS])
        documents = Documents.of_reviews(corpus).without_rare(3)
        with mock.patch.object(search, "trial_coherence", wraps=search.trial_coherence) as fits:
            chosen = search.choose_settings(documents, vectors, most_topics=25)
        points = product(search.topic_counts(25), search.ALPHAS, search.BETAS)
        settings = [(count, Priors(alpha, beta)) for count, alpha, beta in points]
        usual = chosen[0], Priors(50 / chosen[0], 0.1)
        score = {
            at: search.trial_coherence(documents, vectors, *at, 0) for at in [*settings, usual]
        }
        rank = 1 + sum(score[at] > score[chosen] for at in settings)
        figures = (f"{value:.3f}" for value in (score[usual], score[chosen], max(score.values())))
        print_row(name, f"{fits.call_count} of {len(settings)}", rank, *figures)


def features(data: Path, wordnet: Path) -> None:
    """Score Hu and Liu's steps against the features that they marked, over five products."""
    products = defaultdict(list)
    for row in read_rows(data / "gold/huliu-products.jsonl.gz"):
        products[row["product_id"]].append(row)
    scores, verdicts = defaultdict(list), []
    for rows in products.values():
        corpus = corpus_of(rows)
        sentences = frequent.mend_spelling(list(parse(corpus.sentences, None, heads=False)))
        gold = Counter(normal_form(found["feature"]) for row in rows for found in row["features"])
        steps = {"Frequent itemsets": (found := frequent.frequent_itemsets(sentences))}
        steps["Compactness pruning"] = found = frequent.prune_loose(found, sentences)
        steps["Redundancy pruning"] = found = frequent.prune_redundant(found)
        opinion_words = set().union(*nearest_opinions(found, sentences).values())
        steps["Infrequent features"] = found | infrequent_features(found, sentences, opinion_words)
        wanted = Counter(frozenset(term.split()) for term in gold.elements())
        for step, itemsets in steps.items():
            mined = set(map(frozenset, itemsets))
            hits = mined & set(wanted)
            covered = sum(wanted[hit] for hit in hits) / wanted.total()
            scores[step].append((len(hits) / len(mined), len(hits) / len(wanted), covered))
        verdicts += orientation_verdicts(rows, corpus, sentences, found, WordNet.read(wordnet))
    print_row("After", "Precision", "Recall", "Recall of mentions")
    for step, figures in scores.items():
        print_row(step, *map(mean, zip(*figures, strict=True)))
    signed = [(said, truth) for said, truth in verdicts if said]
    print(
        f"\nOrientation: {len(signed)} of {len(verdicts)} mentions of frequent features get one, "
        f"{mean(said * truth > 0 for said, truth in signed):.2f} rightly; "
        f"always saying positive scores {mean(truth > 0 for _, truth in signed):.2f} on those."
    )


def orientation_verdicts(
    rows: list[dict], corpus: Corpus, sentences: list, found: frequent.Features, wordnet: WordNet
) -> list[tuple[int, int]]:
    """Return, for each marked mention, its adjectives' summed orientation and the true sign."""
    signs = wordnet.orientations(set().union(*nearest_opinions(found, sentences).values()))
    verdicts = []
    for review, row in enumerate(rows):
        for mention in row["features"]:
            if (items := tuple(normal_form(mention["feature"]).split())) in found:
                held = {n for n in found[items] if corpus.text_of_sentence[n] == review}
                adjectives = nearest_opinions({items: held}, sentences)[items].elements()
                truth = 1 if mention["polarity"] == "positive" else -1
                verdicts.append((sum(signs.get(word, 0) for word in adjectives), truth))
    return verdicts


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("claim", choices=["phrases", "cleaning", "priors", "features"])
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    with threadpool_limits(1):
        match given.claim:
            case "phrases":
                phrases(given.data, given.seeds)
            case "cleaning":
                cleaning(given.data)
            case "priors":
                priors(given.data)
            case "features":
                features(given.data, given.wordnet)


if __name__ == "__main__":
    main()
