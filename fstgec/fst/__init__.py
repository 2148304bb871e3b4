"""The transducers I, E, P, L and T, and their composition."""
