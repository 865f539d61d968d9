import collections
import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenegauge.core.errors import InputError
from scenegauge.core.unpickle import unpickle

PLAIN = {
    "text": "é\n'\"",
    "numbers": [0, 255, 65535, -7, 2**70, 1.5, True, None],
    ("a", 1): {1, 2},
    "counts": collections.defaultdict(int, a=1),
    "bytes": [b"", b"\xff\x00"],
}


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_and_arrays_come_back_equal(protocol):
    arrays = [
        np.arange(6.0).reshape(2, 3),
        np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)),
        np.array(["ab", "c"]),
        np.zeros((0, 3), bool),
        np.array([{"a": 1}, None], object),
        np.float32(2.5),
        np.str_("id"),
    ]
    plain, read = unpickle(pickle.dumps((PLAIN, arrays), protocol), "x.pkl")
    assert plain == PLAIN
    for got, expected in zip(read, arrays, strict=True):
        assert type(got) is type(expected)
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_another_global_is_refused_without_being_run(tmp_path, protocol):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match=r"x\.pkl.*io\.open"):
        unpickle(pickle.dumps([Touch()], protocol), "x.pkl")
    assert not (tmp_path / "ran").exists()


class Forged:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def forged_array(shape, dtype, data):
    return pickle.dumps(Forged(*np.zeros(1).__reduce__()[:2], (1, shape, np.dtype(dtype), False, data)))


def doubled(times):
    value = [0]
    for _ in range(times):
        value = [value, value]
    return pickle.dumps(value)


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps(Forged(np.ndarray, ((1 << 35,),))),
        pickle.dumps(Forged(bytes, (1 << 35,))),
        forged_array((1 << 35,), "f8", b"12345678"),
        forged_array((1000,), "O", [1]),
        forged_array((1,), "O", b"\x01" * 8),
        forged_array((1 << 39, 0), "f8", b""),
        pickle.dumps(np.zeros(1, [("a", "O")])),
        b"\x80\x04\x8e" + struct.pack("<Q", 1 << 40),
        b"\x80\x04})" + b"\x85" * 100_000 + b"Ns.",
        b"\x80\x04)" + b"\x85" * 100_000 + b".",
        b"\x80\x04]\x94h\x00a.",
        doubled(50),
        b"",
    ],
    ids=lambda data: str(len(data)),
)
def test_forged_pickles_are_refused(data):
    with pytest.raises(InputError):
        unpickle(data, "x.pkl")


def test_a_huge_memo_index_costs_nothing():
    assert unpickle(b"\x80\x04K\x07r\xff\xff\xff\xff.", "x.pkl") == 7


def test_the_number_of_values_is_limited():
    with pytest.raises(InputError, match="more than 100 values"):
        unpickle(pickle.dumps(list(range(1000))), "x.pkl", max_values=100)


@given(st.data())
def test_a_cut_pickle_is_an_input_error(data):
    whole = pickle.dumps({"a": np.arange(5), "b": PLAIN})
    with pytest.raises(InputError):
        unpickle(whole[: data.draw(st.integers(0, len(whole) - 1))], "x.pkl")
