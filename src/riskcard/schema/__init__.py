"""Columns learnt at fit and replayed at scoring; factors, knowledge and the spec."""
