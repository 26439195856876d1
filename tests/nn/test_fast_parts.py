"""The small fast paths, against what they stand in for."""

import pytest
import torch

from sempar.nn.elementwise import Dropout, tanh_
from sempar.nn.matcher import PADDING, Matcher


def test_tanh_is_torchs():
    values = torch.cat([torch.linspace(-30, 30, 1001), torch.tensor([-1e30, 1e30])])
    torch.testing.assert_close(tanh_(values.clone()), values.tanh(), atol=1e-6, rtol=0)


@pytest.mark.parametrize("rate", [0.05, 0.5, 0.9])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(50_001, 7))
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-3)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 7, abs=0.01)
    assert torch.equal(Dropout(rate).eval()(dropped), dropped)


def plain_match(matcher, left, right):
    left, right = matcher.embedding(left[left != PADDING]), matcher.embedding(right[right != PADDING])
    alignment = matcher.attend(left) @ matcher.attend(right).T
    compared = [
        matcher.compare(torch.cat([own, logits.softmax(1) @ other], 1)).sum(0)
        for own, other, logits in [(left, right, alignment), (right, left, alignment.T)]
    ]
    return matcher.aggregate(torch.cat(compared))[0]


def test_a_padded_batch_of_matches_has_the_scores_and_gradients_of_its_pairs_taken_singly():
    torch.manual_seed(0)
    matcher = Matcher(9, 5, 7, 0.3).double().eval()
    left = torch.tensor([[1, 2, 2, 3], [4, 0, 0, 0], [5, 1, 0, 0]])
    right = torch.tensor([[2, 0, 0], [4, 4, 8], [7, 6, 0]])
    batched = matcher(left, right)
    singly = torch.stack([plain_match(matcher, *pair) for pair in zip(left, right, strict=True)])
    torch.testing.assert_close(batched, singly)
    gradients = (
        torch.autograd.grad(each.square().sum(), list(matcher.parameters())) for each in (batched, singly)
    )
    torch.testing.assert_close(*gradients)
