"""ROS's `Time` and `Duration`: whole seconds and nanoseconds, with their arithmetic."""

from collections.abc import Callable
from functools import total_ordering
from typing import Any, ClassVar, Self

SECOND = 1_000_000_000
"""In nanoseconds, in which all simulated time for ROS is counted."""


@total_ordering
class _Span:
    __slots__ = ("nsecs", "secs")

    def __init__(self, secs: float = 0, nsecs: float = 0) -> None:
        whole = int(secs)
        self.secs, self.nsecs = divmod(
            whole * SECOND + int((secs - whole) * SECOND) + int(nsecs), SECOND
        )

    @classmethod
    def from_sec(cls, float_secs: float) -> Self:
        return cls(float_secs)

    from_seconds = from_sec

    def set(self, secs: int, nsecs: int) -> None:
        self.secs, self.nsecs = secs, nsecs

    def to_sec(self) -> float:
        return self.secs + self.nsecs / SECOND

    def to_nsec(self) -> int:
        return self.secs * SECOND + self.nsecs

    def is_zero(self) -> bool:
        return not self

    def __bool__(self) -> bool:
        return bool(self.secs or self.nsecs)

    def __hash__(self) -> int:
        return hash((self.secs, self.nsecs))

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self.to_nsec() == other.to_nsec()

    def __lt__(self, other: Any) -> bool:
        if type(other) is not type(self):
            raise TypeError(f"Cannot compare a {type(self).__name__} with {other!r}. Use to_sec().")
        return self.to_nsec() < other.to_nsec()

    def __str__(self) -> str:
        return str(self.to_nsec())

    def __repr__(self) -> str:
        return f"rospy.{type(self).__name__}[{self}]"


class Duration(_Span):
    """A length of time, which may be negative."""

    __slots__ = ()

    def __neg__(self) -> "Duration":
        return Duration(0, -self.to_nsec())

    def __abs__(self) -> "Duration":
        return Duration(0, abs(self.to_nsec()))

    def __add__(self, other: object) -> "Duration":
        if not isinstance(other, Duration):
            return NotImplemented
        return Duration(0, self.to_nsec() + other.to_nsec())

    def __sub__(self, other: object) -> "Duration":
        return self + -other if isinstance(other, Duration) else NotImplemented

    def __mul__(self, factor: Any) -> "Duration":
        return Duration(0, self.to_nsec() * float(factor))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, Duration):
            return self.to_nsec() / other.to_nsec()
        return Duration(0, self.to_nsec() / other)

    def __floordiv__(self, other: Any) -> Any:
        if isinstance(other, Duration):
            return self.to_nsec() // other.to_nsec()
        return Duration(self.to_sec() // other)

    def __mod__(self, other: "Duration") -> "Duration":
        return Duration(0, self.to_nsec() % other.to_nsec())


class Time(_Span):
    """A moment, counted from the start of the simulation."""

    __slots__ = ()
    now: ClassVar[Callable[[], "Time"]]
    """A node's `rospy` supplies this."""

    def __init__(self, secs: float = 0, nsecs: float = 0) -> None:
        super().__init__(secs, nsecs)
        if self.secs < 0:
            raise TypeError("time values must be positive")

    def to_time(self) -> float:
        return self.to_sec()

    def __add__(self, other: object) -> "Time":
        if not isinstance(other, Duration):
            return NotImplemented
        return Time(0, self.to_nsec() + other.to_nsec())

    __radd__ = __add__

    def __sub__(self, other: object) -> Any:
        if isinstance(other, Time):
            return Duration(0, self.to_nsec() - other.to_nsec())
        return self + -other if isinstance(other, Duration) else NotImplemented
