"""Programs for other software: cvxpy problems, and MPS and LP files."""
