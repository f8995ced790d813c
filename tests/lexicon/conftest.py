import pytest

from aspectstream.models.discovery.encoder import load_encoder
from aspectstream.models.errors import UserError


@pytest.fixture(scope="session")
def minilm():
    try:
        return load_encoder()
    except UserError as error:
        pytest.skip(str(error))
