import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from riskcard.numerics.blas import _libraries, one_blas_thread


def threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    _libraries.cache_clear()  # other tests may have loaded more libraries since
    with threadpool_limits(2, user_api="blas"):
        if threads() != {2}:
            pytest.skip("this BLAS cannot be given two threads")
        yield


def test_the_limit_lasts_until_the_last_user_leaves_in_any_order():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    during = threads()
    second.__exit__(None, None, None)
    assert (during, threads()) == ({1}, {2})


def test_an_error_lifts_the_limit():
    with pytest.raises(KeyError), one_blas_thread():
        raise KeyError
    assert threads() == {2}
