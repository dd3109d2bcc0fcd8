"""Files to typed tables and back. The only package that knows CSV or Excel."""
