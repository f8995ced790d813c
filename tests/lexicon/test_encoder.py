from pathlib import Path

import numpy as np
import pytest

from aspectstream.models.discovery import encoder
from aspectstream.models.discovery.adapter import Adapter
from aspectstream.models.discovery.options import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from aspectstream.models.errors import UserError

PHRASES = ["battery", "battery life", "The waiter forgot our drinks, twice.", "crème brûlée"]


def test_onnx_agrees_with_sentence_transformers(minilm):
    pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    reference = encoder.load_encoder("sentence-transformers/all-MiniLM-L6-v2")
    assert (minilm.embed(PHRASES) * reference.embed(PHRASES)).sum(axis=1).min() > 0.99
    assert np.allclose(*(each.word_pieces.vectors([99, 6046]) for each in (minilm, reference)))


def test_a_vector_does_not_depend_on_the_texts_beside_it(minilm):
    network = minilm._encode
    together = network(["zip", "collar", "awful", *PHRASES])
    assert np.allclose(network(["collar"])[0], together[1], atol=1e-6)


def test_a_folder_stands_in_for_the_download(minilm):
    tokenizer = encoder.fetch_file(DEFAULT_ENCODER, "tokenizer.json")
    local = encoder.load_encoder(str(Path(tokenizer).parent))
    assert np.allclose(local.embed(PHRASES), minilm.embed(PHRASES), atol=1e-5)


def go_offline(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(encoder, "hf_hub_download", refuse)
    encoder._loaded.cache_clear()


def test_a_cached_encoder_needs_no_network(minilm, monkeypatch):
    go_offline(monkeypatch)
    assert encoder.load_encoder().embed(["zip"]).shape == (1, 384)


def test_offline_with_no_cache_says_what_to_do(monkeypatch):
    go_offline(monkeypatch)
    monkeypatch.setattr(encoder, "try_to_load_from_cache", lambda *_, **__: None)
    with pytest.raises(UserError, match="--encoder"):
        encoder.load_encoder()


def test_the_multilingual_graph_agrees_with_sentence_transformers(minilm):
    library = pytest.importorskip("sentence_transformers", reason="needs the encoders extra")
    phrases = ["物流很快", "사이즈가 작아요", *PHRASES]
    ours = encoder.load_encoder(MULTILINGUAL_ENCODER).embed(phrases)
    reference = library.SentenceTransformer(MULTILINGUAL_ENCODER, device="cpu")
    assert (ours * reference.encode(phrases, normalize_embeddings=True)).sum(axis=1).min() > 0.99


def test_the_adapter_groups_by_fault_more_than_by_subject_and_a_folder_gets_it_too(minilm):
    folder = Path(encoder.fetch_file(DEFAULT_ENCODER, "tokenizer.json")).parent
    adapted = encoder.load_encoder(str(folder), adapted=True)
    clauses = ["the clerk was rude", "we got such an attitude", "the clerk was slow"]

    def margin(model):
        rude, same_fault, same_subject = model.embed(clauses)
        return rude @ same_fault - rude @ same_subject

    assert margin(adapted) > margin(minilm) + 0.15
    assert minilm.adapter is None
    vague, specific = adapted.adapter.vagueness(adapted.embed(["so we left", "the tap drips"]))
    assert vague > 0.5 > specific


def test_an_adapter_survives_saving(tmp_path):
    left, right = np.random.default_rng(0).normal(size=(2, 8, 8)).astype(np.float32)
    Adapter({"layer": (left, right)}, np.ones(3, np.float32)).save(tmp_path / "adapter.npz")
    loaded = Adapter.load(tmp_path / "adapter.npz")
    assert np.allclose(np.matmul(*loaded.factors["layer"]), left @ right, atol=0.1)


def test_the_multilingual_encoder_is_held_in_memory_once(minilm):
    adapted = encoder.load_encoder(MULTILINGUAL_ENCODER, adapted=True)
    assert adapted is encoder.load_encoder(MULTILINGUAL_ENCODER)
