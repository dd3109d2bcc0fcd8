"""C4.5, with rule sets and boosting in the style of C5.0."""
