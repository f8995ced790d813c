import json
import random
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from aspectstream.models.errors import UserError
from aspectstream.models.tagger.network import COLUMNS, STANCE
from aspectstream.models.tagger.taggers import Taggers
from aspectstream.streams.cli import app

torch = pytest.importorskip("torch", reason="the train extra is not installed")

PARTS = ["tela", "precio", "color", "talla"]
OPINIONS = {"genial": "positive", "bonita": "positive", "fatal": "negative", "mala": "negative"}


def train(*words):
    CliRunner().invoke(
        app, ["train", *map(str, words)], catch_exceptions=False, standalone_mode=False
    )


def toy_row(rng):
    part, opinion = rng.choice(PARTS), rng.choice(list(OPINIONS))
    text, polarity = f"la {part} es {opinion}.", OPINIONS[opinion]
    judged = {"start": text.index(opinion), "end": len(text) - 1, "polarity": polarity}
    return {
        "text": text,
        "terms": [{"start": 3, "end": 3 + len(part), "polarity": polarity}],
        "opinions": [judged | {"term": part}],
        "clauses": [{"start": 0, "end": len(text), "polarity": polarity}],
    }


def toy_encoder(folder):
    from transformers import BertConfig, BertModel, BertTokenizerFast

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "la", "es", ".", *PARTS, *OPINIONS]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    BertModel(BertConfig(vocab_size=len(words), num_attention_heads=2, **sizes)).save_pretrained(
        folder
    )
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    return folder


def test_a_new_language_from_end_to_end(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)
    rng = random.Random(0)
    for name in ("gold", "dev"):
        rows = "\n".join(json.dumps(toy_row(rng)) for _ in range(100))
        (tmp_path / f"{name}.jsonl").write_text(rows)
    reviews = (json.dumps({"text": f"{toy_row(rng)['text'][:-1]} {n}."}) for n in range(100))
    (tmp_path / "reviews.jsonl").write_text("\n".join(reviews))
    spanish, quickly = ("--language", "es"), ("--batch-size", 16)

    encoder = ("--encoder", toy_encoder(tmp_path / "encoder"), "--learning-rate", 0.01)
    train("teacher", "gold.jsonl", "-o", "teacher", "--epochs", 15, *encoder, *spanish, *quickly)
    train("label", "reviews.jsonl", "--teacher", "teacher", "-o", "labels.parquet", *spanish)
    train("distil", "labels.parquet", "-o", "tagger", "--steps", 80, *spanish, *quickly)
    train("calibrate", "tagger", "dev.jsonl")

    tagger = Taggers([tmp_path / "tagger"]).get("es")
    readings = tagger.read(["la tela es genial.", "la talla es fatal."])
    found = [(f.term, f.polarity) for r in readings for f in r.findings if not f.implicit]
    assert found == [("tela", "positive"), ("talla", "negative")]
    against, in_favour = tagger.analyse(["la talla es fatal."]).logits[:, STANCE].mean(axis=0)
    assert against > 0 > in_favour
    assert tagger.card.temperature < 1  # The toy is never wrong, so calibration makes it surer.


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_export_computes_what_was_trained(tmp_path, monkeypatch, language):
    from dataclasses import replace

    from aspectstream.models.tagger.card import FORMAT, Card
    from aspectstream.models.training import batches, examples, noise, phrasebook
    from aspectstream.models.training.embeddings import initial_embeddings
    from aspectstream.models.training.recipe import recipe_for
    from aspectstream.models.training.student import Student

    labelled = phrasebook.expand_phrasebook("zh", ["屏幕", "the zip"])
    taught = examples.align(labelled, language)
    recipe = replace(recipe_for(language), function_words=3, least_count=100)
    initial = initial_embeddings(taught, recipe, pretrained=False)
    student = Student(initial, recipe).eval()
    torch.nn.init.normal_(student.pairs)
    student.export(tmp_path, COLUMNS)
    Card(FORMAT, language, 1).save(tmp_path)

    words = np.arange(taught.bounds[400])
    clean = noise.NoisySentences(words, taught.form[words], taught.case[words], taught.bounds[:401])
    monkeypatch.setattr(noise.Noise, "add_noise", lambda *_: clean)
    monkeypatch.setattr(batches, "_UNSEEN_PAIRS", 0)
    batch = next(iter(batches.Batches(taught, initial, recipe)))
    trained = student({name: torch.from_numpy(array) for name, array in batch.items()})
    exported = Taggers([tmp_path]).get(language).analyse(labelled.texts[:400]).logits
    assert np.abs(exported[batch["places"]] - trained.numpy(force=True)).max() < 0.02


def test_facets_are_learnt_for_words_that_no_clause_holds(downloaded_encoder, monkeypatch):
    from aspectstream.models.training import facets

    monkeypatch.setattr(facets, "_EPOCHS", 60)
    kinds = {"price": "expensive costly overpriced", "noise": "loud noisy deafening"}
    examples = [(f"too {word}", [name]) for name, words in kinds.items() for word in words.split()]
    table = facets.learn_facets(*zip(*examples, strict=True), ["pricey", "louder"])
    assert table.names == ["noise", "price"]
    for_noise = dict(zip(table.words, table.weights @ [1, -1], strict=False))
    assert for_noise["louder"] > for_noise["pricey"] + 5


def test_no_check_case_is_in_the_phrasebook(shared_data, demo_reviews):
    from aspectstream.models.training.phrasebook import expand_phrasebook

    def shape(row):
        text = row["text"]
        for term in reversed(row["terms"]):
            text = f"{text[: term['start']]}thing{text[term['end'] :]}"
        return text

    fresh = demo_reviews.parents[2] / "benchmarks" / "fresh-cases.jsonl"
    files = (shared_data / "everyday-cases.jsonl", fresh)
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    cases = {text.lower().rstrip(".") for row in rows for text in (row["text"], shape(row))}
    taught = {text.lower().rstrip(".") for text in expand_phrasebook("en", ["thing"]).texts}
    # Every emoji is read as a smile or a frown, so these two are how emoji are taught at all.
    assert cases & taught <= {"thing :)", "thing :("}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["teacher", "-o", "out"], "nothing to learn from"),
        (["label", "x", "--teacher", ".", "-o", "out"], "is no teacher"),
        (["distil", "missing.parquet", "-o", "out"], "holds no labels"),
        (["distil", "x", "-o", "out", "--language", "elvish"], "names no language"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        train(*words)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r"pip install '\.\[train\]'"):
        train("distil", "labels.parquet", "-o", "out")
