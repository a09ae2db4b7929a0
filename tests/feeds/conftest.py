import pytest

from tests.stand_ins import standing_in_for


@pytest.fixture
def services(request):
    with standing_in_for(request.getfixturevalue("product" if "product" in request.fixturenames else "embedded")) as it:
        yield it
