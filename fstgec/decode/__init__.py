"""Constrained search over flat lattices. Needs neither pynini nor KenLM; runs on Python 3.12."""
