"""Exact runtimes of algorithms with one parent."""

from gadyn.finite.runtime.curve import RuntimeCurve, runtime_curve
from gadyn.finite.runtime.expected import Runtime, expected_runtime

__all__ = ["Runtime", "RuntimeCurve", "expected_runtime", "runtime_curve"]
