from partita._kmeans import KMeansConstrained as KMeansConstrained
from partita._partita import InfeasibleError as InfeasibleError
from partita._partita import SearchBudgetError as SearchBudgetError
from partita._partita import __version__ as __version__
