import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from factstore_formats import TooCostly, _isolation, run_isolated


def test_results_and_errors_come_back_from_one_other_process():
    assert run_isolated(os.getpid, size=0) == run_isolated(os.getpid, size=0) != os.getpid()
    with pytest.raises(ValueError, match="invalid literal"):
        run_isolated(int, "x", size=0)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda n: run_isolated(abs, -n, size=0), range(40))) == list(range(40))


@pytest.mark.parametrize(
    ("call", "reason"),
    [((os.abort,), "crashed"), ((time.sleep, 60), "takes longer"), ((bytes, 10**12), "more memory")],
)
def test_a_worker_that_fails_is_replaced(call, reason, monkeypatch):
    run_isolated(abs, 1, size=0)
    with monkeypatch.context() as patch:
        patch.setattr(_isolation, "_SECONDS", 1 if reason == "takes longer" else 20)
        with pytest.raises(TooCostly, match=reason):
            run_isolated(*call, size=0)
    assert run_isolated(abs, -1, size=0) == 1
