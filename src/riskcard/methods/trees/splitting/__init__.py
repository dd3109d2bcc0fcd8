"""The compiled search for splits, and the binary trees that CART and the ensembles grow with it."""
