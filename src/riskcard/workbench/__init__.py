"""`riskcard open`: a local server, and the page on which a spec is edited and its result seen."""
