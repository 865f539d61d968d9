"""The one way that pickles are read: as plain data and NumPy arrays, without running anything.

Restricting `pickle.Unpickler.find_class` is not enough. A few bytes can still make it allocate gigabytes or overflow
the stack while hashing, and NumPy trusts the state that a pickle gives to a dtype. So the opcodes are interpreted here,
and arrays are rebuilt from checked parts.
"""

import ast
import codecs
import math
import pickle
import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes
from scenegauge.core.limits import GIGABYTE, MAX_JSON_DEPTH, MEGABYTE, spoken_size

MAX_PICKLE_BYTES = GIGABYTE
MAX_PICKLE_VALUES = 50_000_000
# A value may be referred to many times, but the whole may not unfold to more than this times the file.
_MAX_SHARING = 64
_MAX_KEY_PARTS = 32
_DTYPE_NAME = re.compile(r"[biufcSUO]\d{0,8}")
_KEY_TYPES = (str, bytes, float, type(None), np.generic)


class _Refused(Exception):
    pass


@dataclass(slots=True)
class _Dtype:
    """Stands in for a dtype, so that its pickled state never reaches NumPy."""

    value: np.dtype[Any]


@dataclass(frozen=True, slots=True)
class _Global:
    name: str


_GLOBALS = {
    **{
        f"numpy.{core}.{module}.{name}": name
        for core in ("core", "_core")
        for module, name in (
            ("multiarray", "_reconstruct"),
            ("multiarray", "scalar"),
            ("numeric", "_frombuffer"),
        )
    },
    **{
        f"{module}.{name}": name
        for module in ("builtins", "__builtin__")
        for name in ("int", "set", "list", "bytes")
    },
    "__builtin__.long": "int",
    "numpy.ndarray": "ndarray",
    "numpy.dtype": "dtype",
    "collections.defaultdict": "defaultdict",
    "collections.OrderedDict": "OrderedDict",
    "_codecs.encode": "encode",
}
_NUMBERS = {
    ord(code): struct.Struct(form) for code, form in (("M", "<H"), ("J", "<i"), ("G", ">d"))
}
_CONSTANTS = {ord("N"): None, 0x88: True, 0x89: False, ord(")"): ()}


def _text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogatepass")


def _old_text(raw: bytes) -> str:
    return raw.decode("latin-1")  # Python 2 kept array data in strings


def _integer(raw: bytes) -> int:
    if len(raw) > 1024:
        raise _Refused("holds an integer of over 1024 bytes")
    return int.from_bytes(raw, "little", signed=True)


# Opcode -> bytes of the length that follows it, and what to make of the data.
_SIZED: dict[int, tuple[int, Callable[[bytes], object]]] = {
    **{code: (size, _text) for code, size in ((0x8C, 1), (ord("X"), 4), (0x8D, 8))},
    **{code: (size, bytes) for code, size in ((ord("C"), 1), (ord("B"), 4), (0x8E, 8), (0x96, 8))},
    **{code: (size, _old_text) for code, size in ((ord("U"), 1), (ord("T"), 4))},
    **{code: (size, _integer) for code, size in ((0x8A, 1), (0x8B, 4))},
}


def _quoted(line: bytes) -> str:
    quote = line[:1]
    unescaped = line[1:-1].replace(b"\\\\", b"").replace(b"\\" + quote, b"")
    if quote not in (b"'", b'"') or quote in unescaped:
        raise ValueError("badly quoted text")
    return _old_text(ast.literal_eval("b" + line.decode("ascii")))


_LINES: dict[int, Callable[[bytes], object]] = {
    ord("I"): lambda line: line == b"01" if line in (b"00", b"01") else int(line),
    ord("L"): lambda line: int(line.removesuffix(b"L")),
    ord("F"): float,
    ord("V"): lambda line: codecs.decode(line, "raw-unicode-escape"),
    ord("S"): _quoted,
}


def _key(value: Any, nested: bool = False) -> Any:
    """A dictionary key or set member that is quick to hash."""
    if isinstance(value, _KEY_TYPES) or (isinstance(value, int) and value.bit_length() <= 64):
        return value
    if isinstance(value, tuple) and not nested and len(value) <= _MAX_KEY_PARTS:
        return tuple(_key(part, nested=True) for part in value)
    raise _Refused(f"uses a {type(value).__name__} as a key")


def _as_dict(keys_and_values: list[object]) -> dict[object, object]:
    keys = map(_key, keys_and_values[::2])
    return dict(zip(keys, keys_and_values[1::2], strict=True))


def _dtype_named(name: object) -> _Dtype:
    if not isinstance(name, str) or not _DTYPE_NAME.fullmatch(name):
        raise _Refused("holds an array that is not of numbers, text or plain objects")
    if name.startswith("O"):
        return _Dtype(np.dtype("O"))
    return _Dtype(np.dtype(name))


class _Machine:
    def __init__(self, data: bytes, max_values: int) -> None:
        self.data = data
        self.at = 0
        self.max_values = max_values
        self.bytes_left = 16 * MEGABYTE + 8 * len(data)
        self.stack: list[Any] = []
        self.outer: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.unfilled: dict[int, Any] = {}
        self.array_depths: dict[int, int] = {}

    def run(self) -> Any:
        """The commonest opcodes are handled in place, for speed."""
        data = self.data
        memo = self.memo
        stack = self.stack
        at = 0
        for _ in range(3 * self.max_values):
            code = data[at]
            at += 1
            if code == 0x94:
                memo[len(memo)] = stack[-1]
            elif code == 0x68:
                stack.append(memo[data[at]])
                at += 1
            elif code == 0x4B:
                stack.append(data[at])
                at += 1
            elif code == 0x6A:
                stack.append(memo[int.from_bytes(data[at : at + 4], "little")])
                at += 4
            elif 0x85 <= code <= 0x87:
                stack[0x84 - code :] = [tuple(stack[0x84 - code :])]
            elif code in _CONSTANTS:
                stack.append(_CONSTANTS[code])
            elif code in _NUMBERS:
                stack.append(_NUMBERS[code].unpack_from(data, at)[0])
                at += _NUMBERS[code].size
            elif code == 0x2E:
                return stack.pop()
            else:
                self.at = at
                self._step(code)
                stack = self.stack
                at = self.at
        raise _Refused(f"holds more than {self.max_values:,} values")

    def _take(self, count: int) -> bytes:
        if self.at + count > len(self.data):
            raise IndexError
        self.at += count
        return self.data[self.at - count : self.at]

    def _size(self, width: int) -> int:
        return int.from_bytes(self._take(width), "little")

    def _line(self) -> bytes:
        return self._take(self.data.index(b"\n", self.at) + 1 - self.at)[:-1].removesuffix(b"\r")

    def _marked(self) -> list[Any]:
        values = self.stack
        self.stack = self.outer.pop()
        return values

    def _top(self, kind: type) -> Any:
        if type(self.stack[-1]) is not kind:
            raise TypeError(f"a {kind.__name__} was expected")
        return self.stack[-1]

    def _step(self, code: int) -> None:
        if code in _SIZED:
            width, make = _SIZED[code]
            self.stack.append(make(self._take(self._size(width))))
        elif code in _STEPS:
            _STEPS[code](self)
        elif code in _LINES:
            self.stack.append(_LINES[code](self._line()))
        elif code in _OBJECT_OPCODES:
            raise _Refused("builds an object that is not plain data; nothing in it was run")
        else:
            raise ValueError(f"unknown opcode {code:#04x}")

    def _mark(self) -> None:
        self.outer.append(self.stack)
        self.stack = []

    def _push(self, value: object) -> None:
        self.stack.append(value)

    def _pop_two(self) -> list[Any]:
        return [self.stack.pop(-2), self.stack.pop()]

    def _reduce(self) -> None:
        arguments = self.stack.pop()
        self.stack[-1] = self._call(self._top(_Global).name, arguments)

    def _build(self) -> None:
        state = self.stack.pop()
        self._fill(self.stack[-1], state)

    def _extend(self, values: list[object]) -> None:
        self._top(list).extend(values)

    def _set_items(self, keys_and_values: list[object]) -> None:
        self._top(dict).update(_as_dict(keys_and_values))

    def _add_members(self, members: list[object]) -> None:
        self._top(set).update(map(_key, members))

    def _remember(self, number: int) -> None:
        self.memo[number] = self.stack[-1]

    def _push_global(self, module_and_name: list[str]) -> None:
        full_name = ".".join(module_and_name)
        if full_name not in _GLOBALS:
            raise _Refused(
                f"names {full_name[:200]!r}, which is not plain data; nothing in it was run"
            )
        self._push(_Global(_GLOBALS[full_name]))

    def _spend(self, size_bytes: int) -> None:
        self.bytes_left -= size_bytes
        if self.bytes_left < 0:
            raise _Refused("asks for far more memory than its size can account for")

    def _call(self, name: str, arguments: Any) -> Any:
        if type(arguments) is not tuple:
            raise TypeError("arguments must be a tuple")
        if name in ("_reconstruct", "dtype", "scalar", "_frombuffer"):
            return self._call_numpy(name, arguments)
        return self._call_builtin(name, arguments)

    def _call_numpy(self, name: str, arguments: tuple[Any, ...]) -> Any:
        if name == "_reconstruct":
            array = np.empty(0, np.uint8)
            self.unfilled[id(array)] = array
            return array
        if name == "dtype":
            return _dtype_named(arguments[0])
        if name == "scalar":
            dtype = arguments[0].value
            if dtype.itemsize == 0:
                return dtype.type()
            return self._array(arguments[1], dtype, (1,), "C")[0]
        order = "F" if arguments[3] == "F" else "C"
        return self._array(arguments[0], arguments[1].value, arguments[2], order)

    def _call_builtin(self, name: str, arguments: tuple[Any, ...]) -> object:
        only_names = all(type(part) is _Global or part is None for part in arguments)
        if name in ("defaultdict", "OrderedDict") and only_names:
            return {}
        if name == "bytes" and not arguments:
            return b""
        if name == "encode" and type(arguments[0]) is str and arguments[1] in ("latin1", "latin-1"):
            self._spend(len(arguments[0]))
            return arguments[0].encode("latin-1")
        if name == "set" and type(arguments[0]) is list:
            self._spend(8 * len(arguments[0]))
            return set(map(_key, arguments[0]))
        raise _Refused(f"calls {name} in a way that plain data never does; nothing in it was run")

    @staticmethod
    def _count(shape: Any) -> int:
        if (
            type(shape) is not tuple
            or len(shape) > 32
            or any(type(n) is not int or not 0 <= n < 1 << 40 for n in shape)
        ):
            raise TypeError("bad array shape")
        if math.prod(shape) == 0 and math.prod(max(n, 1) for n in shape) > MEGABYTE:
            raise _Refused("holds an empty array of a huge shape")
        return int(math.prod(shape))

    def _raw(self, raw: Any, dtype: np.dtype[Any], shape: Any) -> bytes:
        if type(raw) is str:
            raw = raw.encode("latin-1")
        if type(raw) is not bytes or dtype.hasobject or not dtype.itemsize:
            raise TypeError("bad array data")
        if len(raw) != self._count(shape) * dtype.itemsize:
            raise ValueError("an array's data does not fit its shape")
        if (
            dtype.kind == "U"
            and np.frombuffer(raw, np.dtype("u4").newbyteorder(dtype.byteorder)).max(initial=0)
            > 0x10FFFF
        ):
            raise ValueError("bad text in an array")
        self._spend(len(raw))
        return raw

    def _array(self, raw: Any, dtype: np.dtype[Any], shape: Any, order: Any) -> Any:
        return np.frombuffer(self._raw(raw, dtype, shape), dtype).reshape(shape, order=order).copy()

    def _fill(self, target: Any, state: Any) -> None:
        if type(target) is _Dtype:
            if state[1] in ("<", ">"):
                target.value = target.value.newbyteorder(state[1])
            return
        if self.unfilled.pop(id(target), None) is None:
            raise _Refused(
                "sets the state of something other than a new array; nothing in it was run"
            )
        shape, described, fortran, raw = state[-4:]
        dtype = described.value
        if dtype.hasobject:
            if type(raw) is not list or len(raw) != self._count(shape):
                raise ValueError("an array's items do not fit its shape")
            self._spend(8 * len(raw))
            # NumPy frees nested arrays by recursion, so their depth is checked before they exist.
            if any(id(item) in self.unfilled for item in raw):
                raise ValueError("an array holds an unfinished array")
            depth = self.array_depths[id(target)] = 1 + max(
                (self.array_depths.get(id(x), 0) for x in raw), default=0
            )
            if depth > MAX_JSON_DEPTH:
                raise _Refused(f"is nested more than {MAX_JSON_DEPTH} levels deep")
        else:
            raw = self._raw(raw, dtype, shape)
        target.__setstate__(
            (1, shape, dtype, fortran is True or (type(fortran) is int and fortran == 1), raw)
        )


_STEPS_BY_OPCODE: dict[bytes, Callable[[_Machine], object]] = {
    pickle.PROTO: lambda machine: machine._take(1),
    pickle.FRAME: lambda machine: machine._take(8),
    pickle.MARK: _Machine._mark,
    pickle.REDUCE: _Machine._reduce,
    pickle.BUILD: _Machine._build,
    pickle.TUPLE: lambda machine: machine._push(tuple(machine._marked())),
    pickle.LIST: lambda machine: machine._push(machine._marked()),
    pickle.DICT: lambda machine: machine._push(_as_dict(machine._marked())),
    pickle.FROZENSET: lambda machine: machine._push(set(map(_key, machine._marked()))),
    pickle.EMPTY_LIST: lambda machine: machine._push([]),
    pickle.EMPTY_DICT: lambda machine: machine._push({}),
    pickle.EMPTY_SET: lambda machine: machine._push(set()),
    pickle.APPEND: lambda machine: machine._extend([machine.stack.pop()]),
    pickle.APPENDS: lambda machine: machine._extend(machine._marked()),
    pickle.SETITEM: lambda machine: machine._set_items(machine._pop_two()),
    pickle.SETITEMS: lambda machine: machine._set_items(machine._marked()),
    pickle.ADDITEMS: lambda machine: machine._add_members(machine._marked()),
    pickle.PUT: lambda machine: machine._remember(int(machine._line())),
    pickle.BINPUT: lambda machine: machine._remember(machine._size(1)),
    pickle.LONG_BINPUT: lambda machine: machine._remember(machine._size(4)),
    pickle.GET: lambda machine: machine._push(machine.memo[int(machine._line())]),
    pickle.GLOBAL: lambda machine: machine._push_global(
        [_text(machine._line()), _text(machine._line())]
    ),
    pickle.STACK_GLOBAL: lambda machine: machine._push_global(machine._pop_two()),
}
_STEPS = {ord(opcode): step for opcode, step in _STEPS_BY_OPCODE.items()}
# Instances, extension codes and persistent ids.
_OBJECT_OPCODES = b"io\x81\x92\x82\x83\x84PQ"


def _parts_of(container: Any) -> Iterable[object]:
    if type(container) is dict:
        return container.values()
    if type(container) is np.ndarray:
        return container.flat
    return cast("Iterable[object]", container)


def _unfolded_size(value: Any, sizes: dict[int, tuple[int, int]], depth: int) -> tuple[int, int]:
    """Values and levels under `value`, counting shared parts each time that they appear. A cycle is too deep."""
    kind = type(value)
    if kind is np.ndarray and not value.dtype.hasobject:
        return 1 + value.size, 0
    if kind is str or kind is bytes:
        return 1 + len(value) // 64, 0
    if kind not in (dict, list, tuple, set, np.ndarray):
        return 1, 0
    if id(value) not in sizes and depth < MAX_JSON_DEPTH:
        count, levels = 1, 0
        for part in _parts_of(value):
            part_count, part_levels = _unfolded_size(part, sizes, depth + 1)
            count += part_count
            levels = max(levels, part_levels)
        sizes[id(value)] = count, levels + 1
    if id(value) not in sizes or depth + sizes[id(value)][1] > MAX_JSON_DEPTH:
        raise _Refused(f"is nested more than {MAX_JSON_DEPTH} levels deep, or contains itself")
    return sizes[id(value)]


def looks_like_pickle(head: bytes) -> bool:
    """Whether a file starts as a pickle of protocol 2 or later does."""
    return len(head) > 2 and head[0] == 0x80 and 2 <= head[1] <= 5


def unpickle(data: bytes, path: Path | str, max_values: int = MAX_PICKLE_VALUES) -> Any:
    """Dictionaries, lists, tuples, sets, text, numbers and NumPy arrays (object arrays too) of any protocol.

    Default and ordered dictionaries come back as plain ones. Time and memory stay in proportion to `len(data)` and
    `max_values`; lower the latter for uploads. `path` names the data in errors.
    """
    if len(data) > MAX_PICKLE_BYTES:
        raise InputError(
            path,
            f"is {spoken_size(len(data))}; the limit for a pickle is {spoken_size(MAX_PICKLE_BYTES)}",
        )
    machine = _Machine(data, max_values)
    try:
        value = machine.run()
        if _unfolded_size(value, {}, 0)[0] > MEGABYTE + _MAX_SHARING * len(data):
            raise _Refused("repeats its parts until it is far larger than the file")
    except _Refused as refusal:
        raise InputError(path, f"the pickle is refused: it {refusal}") from None
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        SyntaxError,
        struct.error,
    ):
        raise InputError(
            path, "is not a pickle, or is damaged or cut short", f"near byte {machine.at}"
        ) from None
    return value


def read_pickle(path: Path, limit: int = MAX_PICKLE_BYTES) -> Any:
    """A pickle file, compressed or not."""
    return unpickle(read_bytes(path, limit), path)
