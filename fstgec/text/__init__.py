"""Documents, sentences, tokens and the way back from token edits to characters."""
