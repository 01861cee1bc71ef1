import pytest

import glr_model
from tests.service.servers import SALES, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With default settings and a model named `homes`. Tests that change a model use a name of their own."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        server.fit("homes")
        yield server


@pytest.fixture(scope="session")
def model_file():
    return glr_model.fit(SALES, target="price", feature_map="linear").to_bytes()
