"""ROS's clock, and sleeping, rates and timers by it."""

from collections.abc import Callable
from dataclasses import dataclass

from platepatrol.agents.ros.node import threads
from platepatrol.agents.ros.node.rospy.core import (
    ROSInterruptException,
    call_back,
    check_started,
    node,
)
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.times import SECOND, Duration, Time

SHORTEST_PERIOD = SECOND // 1000
"""Gazebo's clock ticks this often, so no rate or timer is faster."""


def get_rostime() -> Time:
    check_started()
    scheduler.poll()
    return Time(0, scheduler.now)


Time.now = staticmethod(get_rostime)


def get_time() -> float:
    return get_rostime().to_sec()


def sleep(duration: float | Duration) -> None:
    nanoseconds = duration.to_nsec() if isinstance(duration, Duration) else round(duration * SECOND)
    scheduler.poll()
    if scheduler.wait_until(scheduler.now + nanoseconds, lambda: node.is_shut_down):
        raise ROSInterruptException("ROS shutdown request")


class Rate:
    """Keeps a loop to so many laps a second."""

    def __init__(self, hz: float, reset: bool = False) -> None:
        self.last_time = get_rostime()
        self.sleep_dur = Duration(0, max(SECOND / hz, SHORTEST_PERIOD))

    def remaining(self) -> Duration:
        return self.sleep_dur - (get_rostime() - self.last_time)  # type: ignore[no-any-return]

    def sleep(self) -> None:
        called = get_rostime()
        sleep(self.remaining())
        self.last_time += self.sleep_dur
        if called - self.last_time > self.sleep_dur * 2:  # it has fallen too far behind to catch up
            self.last_time = called


@dataclass
class TimerEvent:
    """When a timer's callback was due and was called, this time and the time before."""

    last_expected: Time | None
    last_real: Time | None
    current_expected: Time
    current_real: Time
    last_duration: float | None


class Timer:
    """Calls a function once in each period, in a thread of its own."""

    def __init__(
        self,
        period: Duration,
        callback: Callable[[TimerEvent], object],
        oneshot: bool = False,
        reset: bool = False,
    ) -> None:
        self._callback, self._is_oneshot, self._is_alive = callback, oneshot, True
        rate = Rate(1)
        rate.sleep_dur = max(Duration(period.to_sec()), Duration(0, SHORTEST_PERIOD))
        threads.spawn(self._run, rate)

    def shutdown(self) -> None:
        self._is_alive = False

    def is_alive(self) -> bool:
        return self._is_alive

    def join(self, timeout: float | None = None) -> None:
        scheduler.wait(lambda: not self._is_alive, timeout)

    def _run(self, rate: Rate) -> None:
        last_expected = last_real = took = None
        expected = rate.last_time
        try:
            while self._is_alive:
                rate.sleep()
                expected, now = expected + rate.sleep_dur, get_rostime()
                if self._is_alive:
                    call_back(
                        self._callback, TimerEvent(last_expected, last_real, expected, now, took)
                    )
                last_expected, last_real, took = expected, now, (get_rostime() - now).to_sec()
                self._is_alive &= not self._is_oneshot
        except ROSInterruptException:
            self._is_alive = False
