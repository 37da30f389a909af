"""The stand-ins for `rospkg` and `roslib`, which find a package's folder."""

from platepatrol.agents.ros.node.link import link

__all__ = ["ResourceNotFound", "RosPack", "get_pkg_dir", "load_manifest"]


class ResourceNotFound(Exception):  # noqa: N818 - ROS's name
    """There is no package of that name."""


class RosPack:
    """The team's packages."""

    def get_path(self, name: str) -> str:
        return get_pkg_dir(name)

    def list(self) -> list[str]:
        return [*link.start.packages]


def get_pkg_dir(package: str, required: bool = True) -> str:
    """A package's folder."""
    if package not in link.start.packages:
        raise ResourceNotFound(
            f"No package {package!r} came with this node, only {', '.join(link.start.packages)}. "
            "Put both packages in one folder, and give that."
        )
    return str(link.start.packages[package])


def load_manifest(package_name: str) -> None:
    """Nothing is needed, as every package is on the path already."""
