from datetime import date, datetime

import numpy as np
import pytest

from riskcard.errors import RiskcardError
from riskcard.schema.periods import period_order, unambiguous


@pytest.mark.parametrize(
    "labels",
    [
        ["Q4 2003", "q1 2004", "2004-Q2", "3Q04", "2004Q4", "Q1 '05", "Q2 FY2005"],
        ["2003-12", "2004-1", "02/2004", "Mar-04", "April 2004", "2004M05", "Sept. 2004"],
        ["2004-01-09", "2004/1/10", "11 Jan 2004", "January 12th, 2004", "13-Jan-04", "14.01.2004"],
        ["12/31/2003", "1/2/2004", "2/1/2004"],
        ["2004-01-01 09:00", "2004-01-01T12:00:00+02:00", "2004-01-01 1:00 PM"],
        ["FY99", "FY03", "2004", "H2 2004", "2005-W10"],
        ["2011/12", "2012/13", "2013/14"],
        [2, "9", 10.0, "200403"],
        ["wave 2", "Wave 10"],
        ["Q1", "Q2"],
        ["Feb", "march", "Dec"],
        [date(2004, 1, 2), datetime(2004, 1, 2, 5), np.datetime64("2004-02-01")],
    ],
    ids=str,
)
def test_labels_rise_with_time(labels):
    assert (np.diff(period_order(labels)) > 0).all()


def test_spellings_of_one_period_are_equal_and_blanks_are_nan():
    times = period_order(["Q2 1970", "1970-q2", None, " ", float("nan")])
    np.testing.assert_array_equal(times, [90, 90, np.nan, np.nan, np.nan])


def test_a_doubtful_date_needs_its_order():
    with pytest.raises(RiskcardError, match=r"'03/04/05' could be 03 April 2005.*04 March 2005.*date_order="):
        period_order(["03/04/05"])
    orders = ("dmy", "mdy", "ymd")
    assert [unambiguous("03/04/05", order) for order in orders] == ["2005-04-03", "2005-03-04", "2003-04-05"]


@pytest.mark.parametrize(
    "labels",
    [["Q1 2004", "soon"], ["Q1 2004", "Q5 2004"], ["13/01/2004", "01/13/2004"], ["2004-01-01", "2004-02-30"]],
)
def test_an_impossible_label_is_named(labels):
    with pytest.raises(RiskcardError, match=labels[1]):
        period_order(labels)
