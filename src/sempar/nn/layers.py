"""What the networks are made of, in few and large calls. A weight is (outputs, inputs), as in torch."""

import numpy as np

from sempar.nn.weights import Weights

IMPOSSIBLE = -1e9
"""The log-probability of what is masked. It is finite so that gradients are too."""

_FEW_ROWS, _ROWS_AT_ONCE = 32, 4


def product(rows: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`rows @ weight.T`. For a beam's few rows, BLAS is up to twice as fast when it is asked this way."""
    count = len(rows)
    if count > _FEW_ROWS:
        return rows @ weight.T
    if count < _ROWS_AT_ONCE:
        return (rows[:, None] @ weight.T)[:, 0]
    if spare := -count % _ROWS_AT_ONCE:
        rows = np.concatenate([rows, rows[:spare]])
    if weight.flags.f_contiguous:
        return (rows @ weight.T)[:count]
    return np.ascontiguousarray((weight @ rows.T).T[:count])


class Linear:
    """Its weight lies column by column, which is the faster to read when it is not in the cache."""

    def __init__(self, weights: Weights, name: str, inputs: int, outputs: int) -> None:
        self.weight = weights.take(f"{name}.weight", outputs, inputs, order="F")
        self.bias = weights.take(f"{name}.bias", outputs)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        outputs = product(rows, self.weight)
        outputs += self.bias
        return outputs


class LayerNorm:
    def __init__(self, weights: Weights, name: str, size: int, epsilon: float = 1e-5) -> None:
        self.weight, self.bias = weights.take(f"{name}.weight", size), weights.take(f"{name}.bias", size)
        self.epsilon, self._mean = epsilon, np.full((size, 1), 1 / size, self.weight.dtype)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - rows @ self._mean
        centred /= np.sqrt(np.square(centred) @ self._mean + self.epsilon)
        centred *= self.weight
        centred += self.bias
        return centred


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the last axis, as are the next two."""
    shares = scores - scores.max(-1, keepdims=True, initial=-np.inf)
    np.exp(shares, out=shares)
    shares /= shares.sum(-1, keepdims=True)
    return shares


def logsumexp(scores: np.ndarray) -> np.ndarray:
    """It keeps the axis."""
    highest = scores.max(-1, keepdims=True)
    shares = scores - highest
    return highest + np.log(np.exp(shares, out=shares).sum(-1, keepdims=True))


def normalized(vectors: np.ndarray) -> np.ndarray:
    """Of unit length, or zero."""
    return vectors / np.maximum(np.sqrt(np.square(vectors).sum(-1, keepdims=True)), 1e-12)


def log_sigmoid(logits: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -logits)
