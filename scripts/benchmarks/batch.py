"""`make_vec` against one environment."""

import gymnasium as gym
import psutil

from benchmarks.timing import DRIVE, ROUNDS, in_alternation, run_module, stepper


def batch() -> None:
    """In a new process, so that its memory is the batch's alone."""
    print(run_module(__name__))


def _compare(count: int = 16) -> None:
    with gym.make(DRIVE) as one:
        many = gym.make_vec(DRIVE, count)
        jobs = {"one": stepper(one, count * 200), "many": stepper(many, 200)}
        times = in_alternation(jobs, ROUNDS)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        memory = sum(process.memory_info().rss for process in processes)
        many.close()
    print(
        f"{count} environments at 84 x 84: {count * 200 / times['many']:,.0f} steps a second, "
        f"{times['one'] / times['many']:.2f} times one; {memory / 1e6:.0f} MB in all processes"
    )


if __name__ == "__main__":
    _compare()
