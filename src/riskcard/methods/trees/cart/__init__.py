"""Classification and regression trees, for classification."""
