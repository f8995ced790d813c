import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectstream.models.arrays import unit
from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.problems import clustering
from aspectstream.models.problems.hazards import EXAMPLES, hazards_in
from aspectstream.models.problems.opposites import scale_ends
from aspectstream.models.problems.wording import Gist, is_specific, name_of


def blobs(random, sizes, noise=0.1):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = unit(random.normal(size=(len(sizes), 64)))
    return unit(centres[labels] + noise * random.normal(size=(len(labels), 64))), labels


@settings(max_examples=30)
@given(st.integers(0, 1000), st.lists(st.integers(1, 30), min_size=1, max_size=5))
def test_no_clause_is_in_two_groups_and_no_group_holds_opposites(seed, sizes):
    random = np.random.default_rng(seed)
    vectors, _ = blobs(random, sizes)
    ends = random.choice([-1, 1], (len(vectors), 1)).astype(np.float32)
    groups = clustering.cluster(
        clustering.clustering_space(vectors, ends), ends, np.arange(len(ends))
    )
    rows = [row for group in groups for row in group]
    assert len(rows) == len(set(rows))
    assert all(len(set(ends[group, 0])) == 1 for group in groups)


def test_a_rare_group_beyond_the_first_sample_is_found(monkeypatch):
    monkeypatch.setattr(clustering, "_LINKED_AT_ONCE", 100)
    random = np.random.default_rng(0)
    vectors, labels = blobs(random, [300, 300, 6])
    ends, order = (
        np.zeros((606, 1), np.float32),
        np.append(random.permutation(600), range(600, 606)),
    )
    groups = clustering.cluster(clustering.clustering_space(vectors, ends), ends, order)
    assert sorted((len(group), *set(labels[group])) for group in groups) == [
        (6, 2),
        (300, 0),
        (300, 1),
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("runs small", "i had to size down"),
        ("the sleeves are not long enough", "the sleeves are too long"),
        ("尺码偏小", "太大了"),
        ("사이즈가 작아요", "너무 커요"),
    ],
)
def test_opposites(one, other):
    assert (np.prod(scale_ends([one, other]), axis=0) < 0).any()


@pytest.mark.parametrize(
    "clause", ["Sadly it is going back!", "太失望了，差评", "솔직히 너무 실망이에요 ㅜㅜ"]
)
def test_bare_disappointment_in_each_language(clause):
    assert not is_specific(Gist()(clause))


@given(st.text(min_size=1))
def test_any_clause_gets_a_short_printable_name(clause):
    name = name_of(clause)
    assert len(name) <= 71 and "\x1b" not in name and "\n" not in name


def test_a_complaint_that_only_has_a_hazards_words_is_no_hazard(downloaded_encoder):
    embed = load_encoder(adapted=True).embed
    harmless = ["fire alarms rang twice", "burn marks on the carpet", "the coat swallows me"]
    gists = [*harmless, "the charger burst into flames", "it burned my wrist"]
    found = hazards_in(gists, embed(gists), embed(EXAMPLES)) >= 0
    assert found.tolist() == [False, False, False, True, True]
