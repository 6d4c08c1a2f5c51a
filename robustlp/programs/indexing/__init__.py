"""Which row and which column is which, so that the programs can read like their equations."""
