import pytest
from cluster_tools import cluster_of


@pytest.fixture(scope="session")
def client():
    """Four worker processes, which no test may harm."""
    with cluster_of(4) as client:
        yield client


@pytest.fixture(scope="session")
def workers(client):
    return sorted(client.nthreads())
