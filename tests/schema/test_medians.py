import numpy as np
import pytest

from riskcard.schema.medians import column_medians


@pytest.mark.parametrize("rows", [1, 2, 3, 10, 11, 500])
@pytest.mark.parametrize("heaviest", [1, 4])
def test_medians_are_those_of_repeated_rows(rows, heaviest):
    rng = np.random.default_rng(rows)
    values = np.hstack([rng.normal(size=(rows, 40)), rng.integers(0, 4, (rows, 40))])
    values[1:][rng.random((rows - 1, 80)) < 0.2] = np.nan
    counts = rng.integers(1, heaviest + 1, rows)
    expected = np.nanmedian(values.repeat(counts, axis=0), axis=0)
    np.testing.assert_array_equal(column_medians(values, counts * 0.1), expected)


def test_a_blank_column_has_no_median():
    assert np.isnan(column_medians(np.full((3, 1), np.nan), np.ones(3))).all()
