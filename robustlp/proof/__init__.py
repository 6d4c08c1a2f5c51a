"""Witnesses, certificates and proof files. No LP code."""
