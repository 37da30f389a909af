"""ROS's message and service classes, made from their definitions, and their bytes on the wire."""

import hashlib
import json
import re
import struct
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import Any, ClassVar, NamedTuple

import numpy as np

from platepatrol.agents.ros.times import Duration, Time

_NUMBERS = {"bool": "?", "byte": "b", "char": "B", "float32": "f", "float64": "d"} | {
    f"{sign}int{bits}": code.upper() if sign else code
    for bits, code in zip((8, 16, 32, 64), "bhiq", strict=True)
    for sign in ("", "u")
}
"""The `struct` code of each type of number."""
_SPANS = {"time": (Time, "<II"), "duration": (Duration, "<ii")}
_BUILT_IN = {*_NUMBERS, *_SPANS, "string"}
_BYTES = ("uint8", "char")
_LINE = re.compile(r"([\w/]+)(\[\d*\])?\s+(\w+)\s*(?:=(.*))?")
LENGTH = struct.Struct("<I")
"""What goes before a string, an array or a whole message."""


@cache
def definitions() -> dict[str, str]:
    """The text of each `.msg` or `.srv`, by a name like `std_msgs/Int8`. A node adds its own."""
    text = (files(__package__) / "definitions.txt").read_text("utf-8")
    entries = re.findall(r"^(\w+/\w+):(.*(?:\n .*)*)", text, re.MULTILINE)
    return {name: re.sub(r"\s*,\s*|\s*(?=---)|(?<=---)\s*", "\n", body) for name, body in entries}


def is_service(name: str) -> bool:
    """Whether a definition is a service's, with a request and a response."""
    return bool(re.search(r"^---", definitions()[name], re.MULTILINE))


class Field(NamedTuple):
    """One field of a message."""

    name: str
    kind: str
    """A built-in type, or a message's full name."""
    brackets: str
    """Such as "[]" or "[9]" for an array, and otherwise empty."""

    @property
    def length(self) -> int:
        """The length of an array that has a fixed one, and otherwise 0."""
        return int(self.brackets[1:-1] or 0)


class Message:
    """A message, made from all its fields in order or from any of them by name."""

    __slots__: tuple[str, ...] = ("_connection_header",)
    _type: ClassVar[str]
    _md5sum: ClassVar[str]
    _fields: ClassVar[tuple[Field, ...]]

    def __init__(self, *values: Any, **named: Any) -> None:
        if values and (named or len(values) != len(self._fields)):
            names = ", ".join(self.__slots__)
            raise TypeError(f"Make a {self._type} from all of its fields, or by name: {names}.")
        for name in named.keys() - set(self.__slots__):
            raise AttributeError(f"{name} is not an attribute of {type(self).__name__}")
        for field, value in zip(
            self._fields, values or map(named.get, self.__slots__), strict=True
        ):
            setattr(self, field.name, _default(field) if value is None else value)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _plain(self) == _plain(other)

    def __repr__(self) -> str:
        return "\n".join(_yaml(self))


@cache
def message_class(name: str) -> Any:
    """The class of a message, such as `geometry_msgs/Twist`. Raises KeyError if there is none."""
    return _make_class(name, definitions()[name], "msg")[0]


@cache
def service_class(name: str) -> Any:
    """The class of a service, with its `_request_class` and its `_response_class`."""
    halves = re.split(r"^---.*", definitions()[name], flags=re.MULTILINE)
    (request, asked), (response, answered) = (
        _make_class(name + half, text, "srv")
        for half, text in zip(("Request", "Response"), halves, strict=True)
    )
    members = {"_type": name, "_request_class": request, "_response_class": response}
    return type(name.partition("/")[2], (), members | {"_md5sum": _md5(asked + answered)})


def full_definition(name: str) -> str:
    """A message's definition and those of all that it holds, as a publisher announces them."""
    names = [name]
    for each in names:
        kinds = dict.fromkeys(field.kind for field in message_class(each)._fields)
        names += [kind for kind in kinds if kind not in _BUILT_IN and kind not in names]
    others = (f"\n{'=' * 80}\nMSG: {each}\n{definitions()[each]}" for each in names[1:])
    return definitions()[name] + "".join(others)


def serialise(message: Message) -> bytes:
    """A message's bytes. It raises ValueError, naming the field, if a value has the wrong type."""
    return b"".join(_encoded(field, getattr(message, field.name)) for field in message._fields)


def deserialise(kind: Any, data: bytes | BytesIO) -> Any:
    """The message of that class which has these bytes."""
    stream = BytesIO(data) if isinstance(data, bytes) else data
    return kind(*(_decoded(field, stream) for field in kind._fields))


def _make_class(name: str, text: str, module: str) -> tuple[Any, str]:
    """The class, and the text whose digest tells ROS that two nodes mean the same message."""
    package, _, short_name = name.partition("/")
    fields, constants, summary = [], dict[str, Any](), []
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if not (match := _LINE.fullmatch(line)):
            raise ValueError(f"{name} has a line that is not a type and a name: {line!r}")
        kind, brackets, label, value = match.groups()
        if value is not None:
            constants[label] = value.strip() if kind == "string" else json.loads(value.lower())
            summary.append(f"{kind} {label}={value.strip()}")
            continue
        if kind not in _BUILT_IN and "/" not in kind:
            kind = f"{'std_msgs' if kind == 'Header' else package}/{kind}"
        fields.append(Field(label, kind, brackets or ""))
    for label, kind, brackets in fields:
        digest = kind + brackets if kind in _BUILT_IN else message_class(kind)._md5sum
        summary.append(f"{digest} {label}")
    members = {
        "__slots__": tuple(field.name for field in fields),
        "__module__": f"{package}.{module}",
        "_slot_types": [field.kind + field.brackets for field in fields],
        "_fields": tuple(fields),
        "_type": name,
        "_md5sum": _md5("\n".join(summary)),
    }
    return type(short_name, (Message,), constants | members), "\n".join(summary)


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _default(field: Field) -> Any:
    kind = field.kind
    if field.brackets:
        each = field._replace(brackets="")
        items = [_default(each) for _ in range(field.length)]
        return bytes(items) if kind in _BYTES else items
    if code := _NUMBERS.get(kind):
        return False if code == "?" else 0.0 if code in "fd" else 0
    return (
        "" if kind == "string" else _SPANS[kind][0]() if kind in _SPANS else message_class(kind)()
    )


def _encoded(field: Field, value: Any) -> bytes:
    kind = field.kind
    try:
        if field.brackets:
            count = field.length or len(value)
            head = b"" if field.length else LENGTH.pack(count)
            if kind in _BYTES and isinstance(value, bytes):
                return head + value
            if kind in _NUMBERS:
                return head + struct.pack(f"<{count}{_NUMBERS[kind]}", *value)
            return head + b"".join(_encoded(field._replace(brackets=""), each) for each in value)
        if kind in _NUMBERS:  # a network's output is often an array of one number
            number = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
            return struct.pack(f"<{_NUMBERS[kind]}", number)
        if kind == "string":
            text: bytes = value if isinstance(value, bytes) else value.encode()
            return LENGTH.pack(len(text)) + text
        if kind in _SPANS:
            return struct.pack(_SPANS[kind][1], value.secs, value.nsecs)
        return b"".join(_encoded(f, getattr(value, f.name)) for f in message_class(kind)._fields)
    except (struct.error, AttributeError, TypeError, OverflowError):
        wanted = kind + field.brackets
        raise ValueError(
            f"field {field.name} must be of type {wanted}, not {value!r:.80}"
        ) from None


def _decoded(field: Field, stream: BytesIO) -> Any:
    def read(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    kind = field.kind
    if field.brackets:
        count = field.length or read("<I")[0]
        if kind in _BYTES:
            return stream.read(count)
        if kind in _NUMBERS and kind != "bool":
            return read(f"<{count}{_NUMBERS[kind]}")
        return [_decoded(field._replace(brackets=""), stream) for _ in range(count)]
    if kind in _NUMBERS:
        return read(f"<{_NUMBERS[kind]}")[0]
    if kind == "string":
        return stream.read(read("<I")[0]).decode(errors="replace")
    if kind in _SPANS:
        return _SPANS[kind][0](*read(_SPANS[kind][1]))
    return deserialise(message_class(kind), stream)


def _plain(message: Any) -> list[Any]:
    values = (getattr(message, name) for name in message.__slots__)
    return [list(value) if isinstance(value, tuple) else value for value in values]


def _yaml(message: Any) -> Iterator[str]:
    """The lines that ROS prints for a message, which some nodes take apart again."""
    for name in message.__slots__:
        value = getattr(message, name)
        if isinstance(value, Message):
            yield from (f"{name}: ", *(f"  {line}" for line in _yaml(value)))
        elif isinstance(value, Time | Duration):
            yield from (f"{name}: ", f"  secs: {value.secs}", f"  nsecs: {value.nsecs:9}")
        elif isinstance(value, str):
            yield f"{name}: {json.dumps(value) if value else repr(value)}"
        else:
            yield f"{name}: {list(value) if isinstance(value, tuple | bytes) else value}"
