"""The classifiers, each with its own kernels. They never print, plot or read files."""
