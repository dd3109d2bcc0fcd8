"""HTML, terminal and matplotlib views of plain data."""
