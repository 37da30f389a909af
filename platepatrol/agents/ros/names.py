"""ROS's names for topics, services and parameters, and the tree in which parameters are kept."""

from collections.abc import Iterator
from typing import Any


def joined(namespace: str, name: str) -> str:
    """A name as it is seen from the root. One that begins with a slash is so already."""
    path = name if name.startswith("/") else f"{namespace}/{name}"
    return "/" + "/".join(filter(None, path.split("/")))


def parent(name: str) -> str:
    """The namespace that a full name is in."""
    return name.rpartition("/")[0] or "/"


def resolved(name: str, node: str) -> str:
    """The full name that a node means. One that begins with ~ is private to that node."""
    return (
        joined(node, name[1:].lstrip("/")) if name.startswith("~") else joined(parent(node), name)
    )


class Parameters:
    """The parameter server. A namespace reads as a dict of all that is in it."""

    def __init__(self) -> None:
        self._tree: dict[str, Any] = {"use_sim_time": True}

    def get(self, name: str) -> Any:
        """The value with that full name, or None."""
        value: Any = self._tree
        for key in filter(None, name.split("/")):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, name: str, value: Any) -> None:
        """Set a parameter or a whole namespace, or with None delete it."""
        *namespaces, last = name[1:].split("/")
        tree = self._tree
        for key in namespaces:
            if not isinstance(tree.get(key), dict):
                tree[key] = {}
            tree = tree[key]
        if value is None:
            tree.pop(last, None)
        else:
            tree.update({last: value} if last else value)

    def names(self) -> list[str]:
        """The full name of every parameter."""
        return [name for name, _ in leaves("/", self._tree)]


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The full name and the value of each parameter in a nest of dicts."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(joined(name, str(key)), inner)
    else:
        yield name, value
