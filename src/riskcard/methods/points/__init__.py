"""`PointsModel`: whole points, fitted to the log-odds that `RiskModel` has learnt. See docs/points.md."""
