"""`platepatrol replay`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar, say


@click.command()
@click.argument("file", type=options.PATH)
@options.video
@options.overwrite
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print the result and the events as JSON, with no window.",
)
def replay(file: Path, video: Path | None, overwrite: bool, as_json: bool) -> None:
    """Show a saved episode in a window, or write it as a video."""
    import msgspec

    from platepatrol.cli.tables import print_scorecard
    from platepatrol.contest.replay import load_replay
    from platepatrol.contest.viewing.live import FINAL_FRAMES
    from platepatrol.contest.viewing.playback import Playback
    from platepatrol.contest.viewing.video import video_writer

    saved = load_replay(file)
    options.check_outputs([(video, [".mp4"])], [file], overwrite=overwrite)
    if as_json:
        print_json(msgspec.structs.asdict(saved.result) | {"events": saved.events})
    else:
        print_scorecard(saved.result)
    if video:
        with (
            video_writer(video, overwrite=overwrite) as add,
            compiling_announced(),
            progress_bar() as progress,
        ):
            playback = Playback(saved)
            frames = playback.last_frame + FINAL_FRAMES
            for frame in range(frames):
                add(playback.draw(min(frame, playback.last_frame))[0])
                progress("Frames", frame + 1, frames)
        say(f"Wrote {video}.")
    elif not as_json:
        from platepatrol.contest.viewing.viewer import Viewer

        with Viewer() as viewer, compiling_announced():
            Playback(saved).show_in(viewer)
