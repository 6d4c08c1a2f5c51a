"""Timings of every public operation, beside the best peer in the same run."""
