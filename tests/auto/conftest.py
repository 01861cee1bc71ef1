import pytest

import glr_model
from tests.auto.towns import county


@pytest.fixture(scope="session")
def county_sales():
    return county(7000, seed=0)[0]


@pytest.fixture(scope="session")
def county_model(county_sales):
    return glr_model.fit(county_sales, target="price", comparables=True)


@pytest.fixture(scope="session")
def new_sales():
    return county(4000, seed=1)[0]
