"""Queries: choosing a route, and the results that users hold."""
