from gacore.simd import WIDTH, load, multiply_add, store

__all__ = ["WIDTH", "load", "multiply_add", "store"]
