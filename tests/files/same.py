"""An equality that looks inside results, written without the code that stores them."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np

from gacore.description import Description


def assert_same(loaded, saved, where="result"):
    if isinstance(saved, np.ndarray):
        assert (loaded.shape, loaded.dtype.kind) == (saved.shape, saved.dtype.kind), where
        if saved.dtype == object:
            assert_same(loaded.tolist(), saved.tolist(), where)
        else:
            assert saved.dtype.kind == "U" or loaded.dtype == saved.dtype, where
            np.testing.assert_array_equal(loaded, saved, err_msg=where)
    elif isinstance(saved, np.generic) and not isinstance(saved, np.longdouble):
        assert_same(loaded, saved.item(), where)
    elif isinstance(saved, Mapping):
        assert_same(list(loaded.items()), list(saved.items()), where)
    else:
        assert type(loaded).__name__ == type(saved).__name__, where
        if is_dataclass(saved) and not isinstance(saved, Description):
            for item in fields(saved):
                assert_same(getattr(loaded, item.name), getattr(saved, item.name), f"{where}.{item.name}")
        elif isinstance(saved, tuple | list):
            assert len(loaded) == len(saved), where
            for index, pair in enumerate(zip(loaded, saved, strict=True)):
                assert_same(*pair, f"{where}[{index}]")
        else:
            assert loaded == saved or (loaded != loaded and saved != saved), where
