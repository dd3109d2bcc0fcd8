"""Array types, compilation, Newton's method and threads."""
