"""User-facing errors. Each message is one line that names the cause."""


class MiaError(Exception):
    """An operation failed. The command line prints the message and exits with status 1."""


class UsageError(MiaError, ValueError):
    """An argument or input is invalid. The command line prints the message and exits with status 2."""


class PageError(MiaError, ValueError):
    """A page cannot be read. A batch run reports the error and continues."""


class BusyError(MiaError):
    """A load limit is exceeded. A retry may succeed."""
