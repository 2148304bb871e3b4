"""Small recurrent models, trained from nothing. Like `decode`, this needs no pynini."""
