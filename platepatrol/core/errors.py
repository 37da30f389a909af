"""The error for mistakes that a user can mend."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and needs no traceback."""
