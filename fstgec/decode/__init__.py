"""Constrained search over flat lattices. Imports neither pynini nor KenLM, and runs on Python 3.12."""
