import numpy as np
import pytest

from gadyn.numerics.eigenvalues import leading_eigenvalues, perron_root


@pytest.mark.parametrize("size", [10, 40, 90, 300])
@pytest.mark.parametrize("crowd", [0.5, 0.999])
@pytest.mark.parametrize("outside", [[], [1.001], [-1.01, 1.2], [1.01 * np.exp(1j)]])
def test_no_eigenvalue_outside_the_circle_is_missed(size, crowd, outside):
    rng = np.random.default_rng(size)
    core = np.diag(crowd * np.linspace(1, 0, size)) + np.diag(np.full(size - 1, 0.1 / size), 1)
    for index, value in enumerate(outside):
        at = size - 2 - 2 * index
        core[at : at + 2, at : at + 2] = [[value.real, value.imag], [-value.imag, value.real * bool(value.imag)]]
    basis = np.linalg.qr(rng.normal(size=(size, size)))[0]
    found = leading_eigenvalues(basis @ core @ basis.T)
    expected = sorted(abs(value) for value in outside for _ in range(1 + bool(value.imag)))
    assert sorted(np.abs(found[np.abs(found) > 1])) == pytest.approx(expected, rel=1e-4)
    if not outside and crowd > 0.8:
        assert abs(found[0]) == pytest.approx(crowd, rel=1e-5)


def test_the_perron_root_keeps_its_digits_when_the_vector_spans_hundreds_of_decades():
    """A tridiagonal Toeplitz matrix has the root d + 2 √(lu) cos(π / (n + 1))."""
    matrix = 0.9 * np.eye(60) + 1e-9 * np.eye(60, k=-1) + 0.1 * np.eye(60, k=1)
    root, _ = perron_root(matrix, np.ones(60), 0.0, exact=True)
    assert root == pytest.approx(0.9 + 2e-5 * np.cos(np.pi / 61), rel=1e-12)
