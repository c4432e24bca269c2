"""What Yoke raises. The compiled module finds these classes by name."""

from collections.abc import Hashable, Sequence

from numpy.linalg import LinAlgError


class Error(Exception):
    """The base of Yoke's own errors."""


class InputError(Error, ValueError):
    """A file or an argument is wrong, and the caller can put it right."""

    vertices: Sequence[Hashable] = ()
    """The ids of any vertices that are to blame, such as those on a negative cycle."""


class NotPositiveDefiniteError(InputError, LinAlgError):
    """A covariance matrix is singular. The message names the rows to blame, counting from 1."""


class OutputError(Error, OSError):
    """A result could not be written."""


class DeviceError(Error, RuntimeError):
    """A processor is missing, has failed, or cannot be used now."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit in a device's memory, or under its cap."""


class ResultWarning(UserWarning):
    """There is a result, but with a doubt: a search did not converge, or a file was odd."""
