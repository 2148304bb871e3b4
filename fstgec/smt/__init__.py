"""Hierarchical phrase-based translation from faulty to correct English (Chiang 2007)."""
