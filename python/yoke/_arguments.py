"""Checks of plain arguments, whose errors name the argument."""

import enum
import math
import numbers
import operator
from typing import Any, TypeVar

from ._errors import InputError

_Choice = TypeVar("_Choice", bound=enum.Enum)

MAX_32 = 2**32 - 1
MAX_64 = 2**64 - 1
MAX_VERTICES = 2**31 - 1


def whole(name: str, value: Any, least: int = 0, most: int = MAX_32) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= count <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {count}")
    return count


def number(name: str, value: Any, least: float = 0, most: float = math.inf) -> float:
    if type(value) is not float and not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not least <= float(value) <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")
    return float(value)


def memory_cap(memory: int | None) -> int:
    """In bytes, with 0 for none."""
    return 0 if memory is None else int(number("memory", memory, 1, 2**63))


def choice(name: str, value: Any, choices: type[_Choice]) -> _Choice:
    """A name as the command spells it, such as "min-plus", or as C++ does."""
    try:
        return choices[value.replace("-", "_")]
    except (AttributeError, KeyError, TypeError):
        names = ", ".join(repr(known.replace("_", "-")) for known in choices.__members__)
        raise InputError(f"{name} must be one of {names}, not {value!r}") from None
