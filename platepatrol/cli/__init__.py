"""The command line: parsing arguments and printing. Heavy imports wait until a command runs."""

import atexit
import gc
from typing import Any

import click

from platepatrol.cli.collect import collect, snapshot
from platepatrol.cli.detect import detect
from platepatrol.cli.evaluate import evaluate, report
from platepatrol.cli.images import classify, read, stereo
from platepatrol.cli.run import new_agent, play, replay, ros, run
from platepatrol.cli.segment import segment
from platepatrol.cli.track import track
from platepatrol.cli.train import train
from platepatrol.core.errors import InputError

_CONTEST = run, new_agent, evaluate, report, replay, play, ros, track
_PERCEPTION = read, snapshot, collect, train, classify, segment, stereo, detect


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and say what the user can mend in one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            raise click.ClickException(
                f"{error}. Check the path, its permissions and the free space."
            ) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[*_CONTEST, *_PERCEPTION],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(package_name="platepatrol")
def main() -> None:
    """A robot drives a small town by camera, reads parked cars' plates, and gets a score."""
    # The libraries make many lasting objects, and searching those for cycles, as they load
    # and again at exit, takes a tenth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
