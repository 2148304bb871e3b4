"""Metrics. Each is counts per sentence plus a function of their sum."""
