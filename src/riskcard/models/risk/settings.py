"""The constants of the prior: what public tables suggest about risk before any row is seen.

`benchmarks/tune_prior.py` shows how skill responds to each. Variances are of log-odds per standard deviation
of an input, and most are given as natural logarithms.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # An input's log variance is normal about a centre that all inputs share, itself uncertain.
    centre: float = -1.5
    centre_per_log_inputs: float = -0.7
    centre_doubt: float = 0.8
    between_inputs: float = 1.9
    # In some tables the inputs all matter about equally.
    even_log_odds: float = -0.5
    even_shift: float = 1.1
    even_between_inputs: float = 0.6
    # Offsets by kind of input.
    few_values: float = -1.2  # in full for two values, and less as they multiply
    category: float = 0.9
    blank: float = 0.2
    correlated: float = 0.9  # per log of the summed squared correlations with all inputs
    # A curve's log variance follows its line's: inputs that matter are those that bend.
    curve: float = -2.3
    curve_per_line: float = 1.2
    curve_doubt: float = 0.7
    curve_shared_doubt: float = 0.8
    # Effects that inputs share: along the main axes of their correlations, toward their long tails, and
    # along their stated directions.
    axes: float = -0.75
    tails: float = -2.2
    together: float = -2.0
    # Interactions.
    product: float = 0.5  # variance of a weight during the search
    product_kept: float = 2.0  # and in the card, given strong evidence
    search_floor: float = 2.5
    # How blurred an expert's sense of a factor is, in spreads of its score.
    blur: float = 0.4
