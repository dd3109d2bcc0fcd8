import numpy as np

from riskcard import simulate


def test_the_portfolio_has_the_shape_of_the_papers_study():
    demo = simulate(7)
    past, current = demo.table[:148], demo.table[148:]
    assert (past["client"].n_unique(), (past["terminated"] == "yes").sum()) == (84, 79)
    assert (current["client"].n_unique(), current["terminated"].null_count(), len(current)) == (84, 84, 84)
    assert [len(factor.inputs) for factor in demo.factors.values()] == [9, 3, 2, 3, 1]
    assert len(demo.interactions) == 3
    assert not demo.table.select("client", "quarter").is_duplicated().any()
    assert demo.table.equals(simulate(7).table) and not demo.table.equals(simulate(8).table)


def test_outcomes_follow_the_true_risks():
    demo = simulate(clients=8000, rows=8000)
    risks, happened = demo.risks[:8000], (demo.table["terminated"][:8000] == "yes").to_numpy()
    for part in np.array_split(np.argsort(risks), 4):
        assert abs(risks[part].mean() - happened[part].mean()) < 0.03
