"""Build the manual and the API reference as a site that needs no network or server.

    python scripts/build_docs.py

The pages are gathered in `build/pages` in the repository's own layout, so that one link works both
there and on the site. Zensical then builds `site/` as `mkdocs.yml` says, and fails on a broken link
or reference.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from platepatrol.cli import main as platepatrol

ROOT = Path(__file__).resolve().parents[1]
PAGES, SITE = ROOT / "build" / "pages", ROOT / "site"
# A link's target, unless it is a URL or a place on the same page.
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[)#])")
SHOWN_AS_THEY_ARE = {".md", ".png", ".webp", ".svg"}


def gather_pages() -> None:
    """Copy the pages, and make one for each source file or licence that they link to."""
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(ROOT / "docs", PAGES / "docs")
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        # In a table, GitHub needs a bar to be escaped even in code. Zensical would show the escape.
        text = with_links_to_listings(page).replace("`\\|`", "`|`")
        write_page(page.relative_to(ROOT), text)
    with (PAGES / "docs" / "reference" / "commands.md").open("a", encoding="utf-8") as commands:
        commands.writelines(help_sections(click.Context(platepatrol, info_name="platepatrol")))


def with_links_to_listings(page: Path) -> str:
    """The page's text, with each link to a text file led to a new page that shows that file."""

    def relink(link: re.Match[str]) -> str:
        file = (page.parent / link[0]).resolve()
        if file.suffix in SHOWN_AS_THEY_ARE:
            return link[0]  # Zensical checks these
        if not file.is_file():
            sys.exit(f"{page} links to {link[0]}, which is not a file.")
        name = file.relative_to(ROOT)
        write_page(
            Path(f"{name}.md"),
            f"---\nsearch:\n  exclude: true\nhide: [toc]\n---\n\n# {name.as_posix()}\n\n"
            f"````{file.suffix[1:]}\n{file.read_text('utf-8')}\n````\n",
        )
        return f"{link[0]}.md"

    return LINK.sub(relink, page.read_text("utf-8"))


def write_page(name: Path, text: str) -> None:
    (PAGES / name).parent.mkdir(parents=True, exist_ok=True)
    (PAGES / name).write_text(text, "utf-8")


def help_sections(context: click.Context) -> Iterator[str]:
    """A section for each command under this one, with what its `--help` prints."""
    group = context.command
    if isinstance(group, click.Group):
        for name in group.list_commands(context):
            command = click.Context(group.commands[name], context, name, terminal_width=90)
            title = command.command_path.removeprefix("platepatrol ")
            yield f"\n## {title}\n\n```text\n{command.get_help()}\n```\n"
            yield from help_sections(command)


def let_search_run_from_disk() -> None:
    """Browsers start no worker from a file: URL, so hand the search worker its code as a blob."""
    (worker,) = SITE.glob("assets/javascripts/workers/search.*.js")
    blob = f"URL.createObjectURL(new Blob([{json.dumps(worker.read_text('utf-8'))}]))"
    script = f"window.Worker = class extends Worker {{ constructor() {{ super({blob}) }} }}"
    (SITE / "iframe-worker.js").write_text(script, "utf-8")


def main() -> None:
    gather_pages()
    build = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    if status := subprocess.run(build, cwd=ROOT).returncode:
        sys.exit(status)
    let_search_run_from_disk()
    print(f"Open {SITE / 'index.html'}")


if __name__ == "__main__":
    main()
