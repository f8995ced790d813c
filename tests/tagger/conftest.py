import pytest

from aspectstream.models.tagger.taggers import Taggers


@pytest.fixture(scope="session")
def bundled():
    return Taggers()


@pytest.fixture(scope="session")
def english(bundled):
    return bundled.get("en")
