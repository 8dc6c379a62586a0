"""The errors that users are meant to read. Each message names the cause and, if any, what to do."""


class FractalError(Exception):
    """The work failed, or a dataset is damaged or unfinished."""

    exit_status = 1


class UsageError(FractalError, ValueError):
    """Settings, arguments or input files that cannot be used."""

    exit_status = 2
