"""`platepatrol segment`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import Finding, compiling_announced, report_on_files
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.support.files import MARK, files_in, readable

if TYPE_CHECKING:
    from platepatrol.perception.clouds import Cloud, Findings

_NAME = "{name}"
_CLOUD_SUFFIXES = (".pcd", ".ply")


@click.command()
@click.argument("clouds", nargs=-1, required=True, metavar="CLOUD...")
@options.model("clouds")
@options.units
@options.choice(
    "--scene",
    ["table", "robot"],
    "Sets every stage. The table's values are in brackets below.",
    default="table",
)
@click.option(
    "--crop",
    type=(click.Choice(["x", "y", "z", "range"], case_sensitive=False), float, float),
    multiple=True,
    metavar="AXIS LOW HIGH",
    help="Keep this stretch of x, y, z or range. It may be repeated.",
)
@options.value("--voxel", float, "METRES", "The voxel grid's size; 0 for none (0.005).")
@options.value("--neighbours", int, "N", "For outlier removal; 0 for none (20).")
@options.value("--sigmas", float, "X", "Standard deviations that make an outlier (2).")
@options.value("--planes", int, "N", "The most planes to remove (6).")
@options.value("--plane-distance", float, "METRES", "RANSAC's threshold (0.01).")
@options.value("--plane-area", float, "M2", "A smaller plane is part of an object (0.25).")
@options.value("--up", (float, float, float), "X Y Z", "Roughly which way is up (found).")
@options.value("--overhang", float, "METRES", "Leave out what is further beyond the table (0.1).")
@options.value("--cluster-distance", float, "METRES", "DBSCAN's radius (0.02).")
@options.value("--core-points", int, "N", "DBSCAN's least neighbourhood (1).")
@options.value("--min-points", int, "N", "The fewest voxels in an object (100).")
@options.value("--count", int, "N", "Find just so many objects, by k-means.")
@options.value("--join-distance", float, "METRES", "Join pieces that have one label (0).")
@options.path("--clusters", "FILE.pcd|ply", "Write the objects, in a colour each.")
@options.path("--yaml", "FILE.yaml", "Write the list of objects.")
@options.path("--picture", "FILE.png", "Draw the objects in their scene.")
@options.path("--cut-outs", "DIR", "Write each object to a file, to train on.")
@options.overwrite
@options.as_json
def segment(
    clouds: tuple[str, ...],
    model: Path | None,
    units: str,
    scene: str,
    crop: tuple[tuple[Any, float, float], ...],
    clusters: Path | None,
    yaml: Path | None,
    picture: Path | None,
    cut_outs: Path | None,
    overwrite: bool,
    as_json: bool,
    **stages: Any,
) -> None:
    """Find the objects in PCD or PLY files, or in folders of them.

    In the name of an output file, {name} stands for the cloud's.
    """
    from platepatrol.perception import clouds as library
    from platepatrol.perception.clouds.files import SUFFIXES

    settings = library.ROBOT if scene == "robot" else library.TABLE
    given = {name: value for name, value in stages.items() if value is not None}
    crops = tuple(library.Crop(*stretch) for stretch in crop) or settings.crops
    finder = library.ObjectFinder(
        replace(settings, crops=crops, **given), library.CloudClassifier.load(model)
    )
    files = [str(file) for name in clouds for file in files_in(Path(name), SUFFIXES) or (name,)]
    outputs = _Outputs(clusters, yaml, picture, cut_outs, overwrite)
    outputs.check(files)

    def look(file: str) -> Finding:
        with compiling_announced("the point cloud filters"):
            cloud = library.load_cloud(file, units)
            try:
                findings = finder.find(cloud)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
        fields = {"points": len(cloud), "objects": [found.summary() for found in findings.objects]}
        outputs.write(file, fields, cloud, findings)
        return fields | {"left_after": findings.left_after}, _describe(cloud, findings)

    report_on_files(files, look, {"points": 0, "objects": []}, as_json=as_json)


@dataclass(frozen=True)
class _Outputs:
    clusters: Path | None
    listing: Path | None
    picture: Path | None
    cut_outs: Path | None
    overwrite: bool

    def check(self, files: list[str]) -> None:
        patterns = self.clusters, self.listing, self.picture
        if len(files) > 1 and (plain := [p for p in patterns if p and _NAME not in str(p)]):
            raise click.UsageError(
                f"Several clouds cannot share {plain[0]}. Put {_NAME} in it, for each one's name."
            )
        kinds = _CLOUD_SUFFIXES, (".yaml", ".yml"), (".png",)
        wanted = [pair for file in files for pair in zip(self._paths(file), kinds, strict=True)]
        wanted += [(self._cut_out(file, 1), _CLOUD_SUFFIXES) for file in files]
        options.check_outputs(wanted, map(Path, files), overwrite=self.overwrite)

    def write(
        self, file: str, fields: dict[str, Any], cloud: "Cloud", findings: "Findings"
    ) -> None:
        from platepatrol.perception.clouds import coloured_clusters, draw_findings, save_cloud
        from platepatrol.perception.images import png_bytes

        pieces = {
            path: cloud[found.indices]
            for number, found in enumerate(findings.objects, 1)
            if (path := self._cut_out(file, number))
        }
        options.check_outputs([(p, _CLOUD_SUFFIXES) for p in pieces], [], overwrite=self.overwrite)
        for path, piece in pieces.items():
            save_cloud(piece, path)
        clusters, listing, picture = self._paths(file)
        if clusters:
            save_cloud(coloured_clusters(cloud, findings), clusters)
        if listing:
            write_atomically(listing, _yaml_bytes({"version": 1, "file": readable(file)} | fields))
        if picture:
            write_atomically(picture, png_bytes(draw_findings(cloud, findings)))

    def _paths(self, file: str) -> list[Path | None]:
        return [
            pattern and Path(str(pattern).replace(_NAME, Path(file).stem))
            for pattern in (self.clusters, self.listing, self.picture)
        ]

    def _cut_out(self, file: str, number: int) -> Path | None:
        return self.cut_outs and self.cut_outs / f"{Path(file).stem}-{number}.pcd"


def _yaml_bytes(document: dict[str, Any]) -> bytes:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            # Readers differ on what 1e3 or 0o7 is, so only a plain word may go without quotes.
            is_word = len(text) > 1 and text.isidentifier()
            return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_word else '"')

    Dumper.add_representer(str, Dumper.represent_text)
    text = yaml.dump(
        document, None, Dumper, allow_unicode=True, default_flow_style=None, sort_keys=False
    )
    return f"# {MARK}\n{text}".encode()


def _describe(cloud: "Cloud", findings: "Findings") -> str:
    count = len(findings.objects)
    lines = [f"{len(cloud):,} points, {count or 'no'} object{'s' * (count != 1)}"]
    for number, found in enumerate(findings.objects, 1):
        place = ", ".join(f"{value:.3f}" for value in found.centroid)
        size = " x ".join(f"{value:.3f}" for value in found.box[1] - found.box[0])
        label = found.label or "unknown"
        lines.append(f"{number:3} {label:12}{len(found.indices):8,} points at ({place}), {size} m")
    if not count:
        left = ", ".join(f"{stage} {n:,}" for stage, n in findings.left_after.items())
        lines.append(f"  Left after: {left}. Check --units, --cluster-distance and --min-points.")
    return "\n".join(lines)
