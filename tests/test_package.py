"""The package as a whole: imports, errors and shared arguments."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import partita
from partita._validation import check_points, make_job


def test_importing_the_package_leaves_scikit_learn_unloaded():
    code = "import sys, partita; sys.exit('sklearn' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_exported_name_loads():
    assert all(callable(getattr(partita, name)) for name in partita.__all__)


def test_a_spent_budget_is_not_a_proof_of_infeasibility():
    assert issubclass(partita.InfeasibleError, ValueError)
    assert not issubclass(partita.SearchBudgetError, ValueError)
    assert pickle.loads(pickle.dumps(partita.InfeasibleError("why"))).args == ("why",)


def test_float32_stays_float32_and_is_not_copied():
    X = np.ones((3, 2), dtype=np.float32)
    assert np.shares_memory(check_points(X), X)
    assert check_points([[1, 2]]).dtype == np.float64


def test_an_integer_random_state_is_the_seed():
    assert make_job(7).seed == 7
    assert make_job(np.random.RandomState(1)).seed == make_job(np.random.RandomState(1)).seed


@pytest.mark.parametrize("arguments", [{"random_state": -1}, {"n_jobs": 0}, {"n_jobs": 1.5}])
def test_bad_run_arguments_are_quoted(arguments):
    [(name, value)] = arguments.items()
    with pytest.raises(ValueError, match=f"{name}.*{value}"):
        make_job(**arguments)


CAPPED = """
import resource
import numpy as np
from partita import KMeansConstrained, ParetoClustering, criteria, resize

X, labels = np.random.default_rng(0).random((5_000_000, 2)), np.arange(5_000_000) % 2
fit = lambda X, labels: {job}
fit(X[:100], labels[:100])
with open("/proc/self/statm") as pages:
    cap = int(pages.read().split()[0]) * resource.getpagesize() + (300 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
fit(X, labels)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "job",
    [
        "ParetoClustering(n_jobs=1).fit(X)",
        "KMeansConstrained(2, n_jobs=1).fit(X)",
        "criteria(X, labels, n_jobs=1)",
        "resize(labels, [len(X) - 9, 9], X)",
    ],
)
def test_a_job_too_large_for_the_memory_raises_instead_of_aborting(job):
    code = CAPPED.format(job=job)
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MemoryError: there is not enough memory" in ended.stderr
