import pytest

from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.errors import UserError
from aspectstream.models.lexicon.lexicon import Aspect, Lexicon, SubAspect


@pytest.fixture(scope="session")
def minilm():
    try:
        return load_encoder()
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture
def clothes():
    zips = SubAspect("zips", ["zip", "zipper"])
    return Lexicon(
        category="clothes",
        method="default",
        aspects=[
            Aspect(name="fit", terms=["fit", "size", "length"], opinions=["small", "too long"]),
            Aspect(name="price", terms=["price", "cost"], opinions=["expensive"]),
            Aspect(name="fastenings", terms=["zip", "zipper", "button"], sub_aspects=[zips]),
            Aspect(name="overall", terms=["dress", "shoe"]),
        ],
    )
