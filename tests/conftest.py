import dask
import matplotlib
import pytest
from dask.distributed import Client, LocalCluster

matplotlib.use("agg")


@pytest.fixture(scope="session")
def _cluster():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=0,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def cluster(_cluster):
    """Run Dask's work on two worker processes on this machine."""
    with dask.config.set(scheduler=_cluster), _cluster.as_current():
        yield _cluster
