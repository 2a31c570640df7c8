"""Multiobjective clustering, and clustering under constraints on sizes, links and loads."""

from importlib import import_module

from partita._partita import InfeasibleError as InfeasibleError
from partita._partita import SearchBudgetError as SearchBudgetError
from partita._partita import __version__ as __version__

# The module behind each name. They load on first use, so that the `partita` command starts
# without importing scikit-learn.
_MODULES: dict[str, str] = {
    # One line a name.
    "KMeansConstrained": "_kmeans",
    "ParetoClustering": "_pareto",
    "Front": "_front",
    "Solution": "_front",
    "criteria": "_criteria",
    "plot_front": "_plot",
    "plot_partition": "_plot",
    "report": "_report",
    "Resized": "_resize",
    "resize": "_resize",
    "resize_details": "_resize",
    "TradeoffPoint": "_tradeoff",
    "tradeoff": "_tradeoff",
}

__all__ = ["InfeasibleError", "SearchBudgetError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'partita' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"partita.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
