"""The error whose message is meant for the user."""


class MmbusError(Exception):
    """A problem that the user can fix. The commands print it without a traceback."""
