import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectstream.processors.decoding import decode_review
from aspectstream.streams.runtime.stateless import FixedTagging

PIECES = ["The battery life is awful", "great lid", "Pros: ", ". ", " ", "\r\n", "<br>", "&amp;"]
PIECES += ["\ud83d", "\x00", "👩‍👩‍👧", "İß", "质量很好", "배송이 빨라요"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)


@pytest.fixture(scope="module")
def tag():
    tagging = FixedTagging()
    return lambda event: tagging.tag([decode_review(json.dumps(event).encode(), "r1")])[0]


@given(title=texts, text=texts, language=st.sampled_from([None, "en", "zh", "ko"]))
def test_offsets_slice_each_term_out_of_the_field_as_it_was_sent(tag, title, text, language):
    event = {"title": title, "text": text, "rating": 3, "language": language}
    for mention in tag(event).mentions:
        sent = event[mention.field][mention.start : mention.end]
        assert re.sub("[\0\ud800-\udfff]", "\ufffd", sent) == mention.term != ""


def test_those_pieces_do_give_mentions(tag):
    (mention,) = tag({"text": f"\ud83d<br>{PIECES[0]}"}).mentions
    assert (mention.start, mention.term) == (9, "battery life")
