"""The errors that fstgec raises on purpose. Their messages are written for users."""


class FstgecError(Exception):
    """Something the user can put right."""


class InputError(FstgecError, ValueError):
    """A text, data file or argument is malformed, or past a limit."""


class ConfigError(FstgecError, ValueError):
    """A preset, config or grammar is wrong."""


class ModelError(FstgecError):
    """A model cannot be found, loaded or trained."""
