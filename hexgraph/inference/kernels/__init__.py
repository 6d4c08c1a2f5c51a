"""Compiled loops. Each vector lane holds one row of the batch."""
