"""The classifiers. They never print, plot or read files."""
