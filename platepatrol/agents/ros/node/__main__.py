"""A node's process: it swaps in simulated time and the stand-ins, and runs the team's file."""

import atexit
import faulthandler
import gc
import io
import mmap
import os
import signal
import sys
from contextlib import suppress

from platepatrol.agents.ros import names
from platepatrol.agents.ros.node import advice, importing, opencv, threads, watchdog
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.rospy import core, services, topics
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.protocol import GRACE, Failure, Start
from platepatrol.support.descriptors import Channel
from platepatrol.support.repeatability import seed_generators


def main() -> None:
    watchdog.start()
    faulthandler.enable()
    link.channel, link.frame = Channel(int(sys.argv[1])), mmap.mmap(int(sys.argv[2]), 0)
    os.set_inheritable(link.channel.fileno(), False)
    link.handlers = {
        "start": _set_up,
        "shut_down": lambda: threads.spawn(_interrupt),
        "deliver": topics.deliver,
        "serve": services.serve,
        "answer": services.answers.__setitem__,
        "windows": opencv.windows_to_show,
    }
    scheduler.idle = link.idle
    link.read_letters()
    gc.freeze()
    failure = _run_script()
    if failure and failure.is_fatal:
        link.end(failure)
    if not failure:
        threads.wait_for_other_threads()
        if topics.has_subscribers() and not (core.node.is_shut_down or scheduler.now):
            link.log.warn(f"{core.node.name} has ended before any callback. Add rospy.spin().")
    core.signal_shutdown("The node has ended.")
    scheduler.wait(lambda: core.node.is_shut_down)
    _exit(failure)


def _set_up(start: Start) -> None:
    link.start, spec = start, start.spec
    os.chdir(spec.script.parent)
    sources = [folder / "src" for folder in start.packages.values()]
    sys.path[:0] = [
        str(spec.script.parent),
        *(str(folder) for folder in sources if folder.is_dir()),
    ]
    remaps = [f"{name}:={other}" for name, other in spec.remaps.items()]
    if spec.name:
        remaps += [f"__ns:={names.parent(spec.name)}", f"__name:={spec.name.rpartition('/')[2]}"]
    core.node.read_arguments([*spec.arguments, *remaps])
    sys.argv[:] = [str(spec.script), *spec.arguments]
    seed_generators(start.seed)
    threads.install()
    opencv.install()
    importing.install()


def _run_script() -> Failure | None:
    try:
        importing.run_as_main(link.start.spec.script)
    except SystemExit as exit:
        if exit.code and not core.node.is_shut_down:
            return Failure(f"{link.start.spec.script.name} exited with {exit.code}.")
    except (core.ROSInterruptException, KeyboardInterrupt):
        pass
    except Exception as error:
        return advice.failure_of(error)
    return None


def _interrupt() -> None:
    """Do what Ctrl-C does to a node under ROS, and end it if it has not ended in time."""
    deadline, handler = scheduler.now + GRACE, signal.getsignal(signal.SIGINT)
    if callable(handler) and handler is not signal.default_int_handler:
        threads.spawn(handler, signal.SIGINT, None)
    threads.spawn(core.signal_shutdown, "The episode is over.")
    scheduler.wait_until(deadline)
    _exit(None)


def _exit(failure: Failure | None) -> None:
    """Do what Python does as it exits, so that whatever the node has left open is written out."""
    atexit._run_exitfuncs()
    for each in gc.get_objects():
        if issubclass(type(each), io.IOBase):
            with suppress(OSError, ValueError):
                each.flush()
    sys.modules["__main__"].__dict__.clear()  # for such as a video's writer
    gc.collect()
    link.end(failure)


main()
