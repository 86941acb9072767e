"""Each framework behind one face, so that a test runs on all that are present."""

import os

import numpy as np
import pytest

os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.pop("SPARSETUNE_PROFILE", None)


class SciPy:
    device = "cpu"

    def matrix(self, a):
        return a.copy()

    def array(self, x):
        return np.array(x)

    def host(self, x):
        return x

    def values(self, a):
        return a.data


class CuPy(SciPy):
    device = "cuda:0"

    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        self.sparse = pytest.importorskip("cupyx.scipy.sparse")

    def matrix(self, a):
        if a.format not in ("csr", "csc", "coo", "dia"):
            pytest.skip(f"CuPy has no {a.format}")
        if a.format == "coo":
            parts = (self.array(a.data), (self.array(a.row), self.array(a.col)))
        elif a.format == "dia":
            parts = (self.array(a.data), self.array(a.offsets))
        else:
            parts = tuple(map(self.array, (a.data, a.indices, a.indptr)))
        return getattr(self.sparse, f"{a.format}_matrix")(parts, shape=a.shape)

    def array(self, x):
        return self.xp.asarray(x)

    def host(self, x):
        return x.get()


class Torch:
    def __init__(self, device):
        self.xp = pytest.importorskip("torch")
        self.device = device
        if device != "cpu" and not self.xp.cuda.is_available():
            pytest.skip("PyTorch has no CUDA")

    def matrix(self, a):
        if a.format not in ("csr", "csc", "coo", "bsr"):
            pytest.skip(f"PyTorch has no {a.format}")
        indices = [np.array([a.row, a.col])] if a.format == "coo" else [a.indptr, a.indices]
        make = getattr(self.xp, f"sparse_{a.format}_tensor")
        return make(*map(self.array, [*indices, a.data]), size=a.shape, device=self.device)

    def array(self, x):
        return self.xp.from_numpy(np.array(x)).to(self.device)

    def host(self, x):
        return x.cpu().numpy()

    def values(self, a):
        return a._values() if a.layout == self.xp.sparse_coo else a.values()


@pytest.fixture(scope="session")
def frameworks(request):
    def make(name):
        if name == "scipy":
            return SciPy()
        if name == "torch_cpu":
            return Torch("cpu")
        device = request.getfixturevalue("gpu")
        return CuPy() if name == "cupy" else Torch(device)

    return make


@pytest.fixture(params=["scipy", "cupy", "torch_cpu", "torch_cuda"])
def fw(request, frameworks):
    return frameworks(request.param)


@pytest.fixture(params=["torch_cpu", "torch_cuda"])
def tensors(request, frameworks):
    return frameworks(request.param)
