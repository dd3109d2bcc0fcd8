"""Every modelling constant of `RiskModel`, under the equation of docs/method.md that it belongs to.

Those of the prior are what public tables suggest about risk before any row is seen, and
`benchmarks/tune_prior.py` shows how skill responds to them. Variances are of log-odds per standard deviation
of an input.
"""

from dataclasses import dataclass

from riskcard.numerics.arrays import Z_90


@dataclass(frozen=True)
class Settings:
    # (2) Knots lie at quantiles that are closer together in the tails, and short of the extremes.
    spare_knots: int = 4  # beyond one for each cosine
    knot_margin: float = 0.012
    knot_evenness: float = 0.25
    knot_row_share: float = 0.5  # the rest of a quantile goes by distinct values
    # (3) The line.
    soft_clip: float = 3.0
    z_share: float = 0.4  # the rest is the normal score of the rank
    spike_power: float = 0.3
    # (4) Curves. Few rows can tell nothing about those of very many inputs, which would only cost time.
    curves: int = 4  # up to `growth_rows`, and more from there
    growth_rows: float = 200.0
    growth_power: float = 0.52
    fine_columns: int = 160  # further curves stop at this many columns
    most_curves: int = 12
    curve_rank_share: float = 0.5
    squared_amplitude: float = 8.0
    least_columns: float = 300.0
    rows_per_column: float = 25.0
    # (6) Offsets to a group's log variance.
    correlated: float = 0.9
    few_values: float = -1.2  # in full for two values, and less as they multiply
    category: float = 0.9
    blank: float = 0.2
    # (7) The log variance at the centre of the grid.
    centre: float = -1.5  # for two inputs
    centre_per_log_inputs: float = -0.7
    # (8) Offsets of the shared effects, and the loadings of the axes.
    axes: float = -0.75
    tails: float = -2.2
    together: float = -2.0
    least_eigenvalue: float = 1.2  # of the correlations; a smaller one is chance
    indicator_loading: float = 1.4
    # (9)
    grid: tuple[int, int] = (-7, 4)
    intercept_precision: float = 0.02
    # (10) The mixture over log variances.
    centre_sd: float = 0.8
    centre_steps: int = 2  # either side, in standard deviations
    between_inputs: float = 1.9
    even_log_odds: float = -0.5
    even_shift: float = 1.1
    even_between_inputs: float = 0.6
    curve: float = -2.3
    curve_shared_sd: float = 0.8
    curve_per_line: float = 1.2
    curve_sd: float = 0.7
    least_density: float = 1e-12
    # (12) and (16) The rounds.
    first_mean: float = 0.5  # of a half-normal's first site, in standard deviations
    rounds: int = 4
    last_round_steps: int = 2
    damping: float = 0.7
    # (17)
    correlation_errors: float = 1.0  # standard errors taken off the correlation within clients
    # (18) The prior odds of a product.
    unseen_pairs: int = 150  # a table with few inputs does not make each of its pairs likelier
    two_values_log_odds: float = -2.0  # such a product rests on a single cell
    later_odds: float = 10.0  # once one product is real, others are likelier
    # (19) to (21) The search.
    search_floor: float = 2.5
    loosening_steps: int = 2
    product_variance: float = 0.5
    shortlist: int = 12
    decisive_gain: float = 15.0
    search_steps: int = 3
    most_products: int = 6
    look_past: float = 3.0
    # (22) The products that are kept.
    kept_variance: float = 2.0
    kept_head_start: float = 0.1
    kept_log_odds: float = 12.0  # at which a weight is hardly shrunk
    kept_rounds: int = 3
    # (23) Strength, and caution where a class has few cases.
    least_strength: float = 0.3
    strong: float = 1.2  # the strength from which the variances need more rounds to settle
    strong_rounds: int = 2
    few_cases: float = 20.0
    negligible: float = 2e-4  # for each row beyond these
    negligible_from: float = 2000.0
    # (24) and (25) The search for steps.
    step_values: int = 7  # the fewest distinct values of an input that may have one
    step_variance: float = 4.5
    step_per_strength: float = 0.3
    curve_tightening: float = 3.0
    step_row_share: float = 0.1  # the rest of a threshold's prior goes by the line
    step_tail: float = 0.15
    step_evidence: float = 0.5
    step_again: float = 4.0  # the log Bayes factor from which an input is searched for another
    step_turns: int = 3
    # (26) A step's prior.
    step_log_odds: float = 0.2
    step_per_log_inputs: float = -0.7
    step_sizes: tuple[float, ...] = (0.3, 1.0, 4.0)
    # (27) The sides of pairs.
    pair_inputs: int = 24
    pair_levels: int = 30
    side_fitted_share: float = 0.3
    side_uncertainty: float = 4.0
    side_curves: float = 0.6
    most_sides: int = 12
    # (28) A pair's variance.
    pair_centre: float = -1.4
    heredity_floor: float = 0.2
    pair_grid: tuple[int, int] = (-3, 4)
    # (30) Kinds of table: how many pairs are real, the mean of their log variance, and log odds against none.
    pair_sd: float = 1.3
    sparse_pairs: tuple[float, ...] = (1.0, 4.0)
    sparse_unseen_pairs: float = 30.0
    dense_rates: tuple[float, ...] = (0.2, 0.2, 1.0, 1.0, 1.0)
    kind_sizes: tuple[float, ...] = (3.0, 3.0, 1.0, 2.5, -1.0, 0.0, 1.0)
    kind_log_odds: tuple[float, ...] = (-1.0, -2.0, -1.0, -1.5, -1.0, -1.0, -1.5)
    full_strength: float = 1.0  # a weaker table is less likely to have pairs
    # (31) Limits at `pair_rows`, and the powers by which they grow.
    pair_rows: float = 148.0
    pair_functions: float = 12.0
    pair_functions_power: float = 0.4
    most_pair_functions: int = 24
    pairs: float = 6.0
    pairs_power: float = 0.7
    most_pairs: int = 24
    pairs_at_once: int = 8
    least_gain: float = 0.01
    least_gain_per_row: float = 3e-5
    log_odds_per_log_rows: float = 0.6  # with more rows, slight misfit of other kinds passes for pairs
    # (32) Choosing pairs.
    rough_visible: float = 0.7
    pair_shortlist: float = 2.0  # times the most pairs
    rough_gain_share: float = 0.5
    least_freedom: float = 0.03
    pair_steps: int = 2
    # (34) The expert. Blur and tolerance are in spreads of the factor.
    blur: float = 0.4
    value_tolerance: float = 0.6
    error_rates: tuple[float, ...] = (0.03, 0.1, 0.2, 0.32)
    error_rate_prior: tuple[float, ...] = (0.25, 0.4, 0.25, 0.1)
    # (35) The statements describe the factors, describe something else consistently, or are noise.
    account_prior: tuple[float, float, float] = (0.6, 0.1, 0.3)
    # (36)
    statement_rounds: int = 6
    statement_damping: float = 0.6
    # (37)
    most_statement_fits: int = 4
    # Questions, by (35).
    answer_error_rate: float = 0.1
    repeat_worth: float = 0.9  # of a client after each question about it: one quirk colours every answer
    # (38)
    least_pair_spread: float = 0.03  # a fainter pair is left off the card
    opposed_z: float = 2.0
    # (39) Intervals allow for smaller products than the search can find.
    small_product_variance: float = 0.3
    product_rates: tuple[float, ...] = (0.1, 1.0, 4.0, 12.0, 30.0, 80.0)
    absorbed: float = 1.6
    least_visible: float = 0.1
    # (40)
    step_doubt: float = 16.0
    least_doubt: float = 0.2
    misfit: float = 0.005
    # (41)
    evidence_z: float = Z_90
