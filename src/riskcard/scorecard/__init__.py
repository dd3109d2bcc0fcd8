"""Bands, levels, reasons and what-ifs, as plain data."""
