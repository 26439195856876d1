import random
import socket

import pytest
import torch

from sempar import SemparError
from sempar.nn.language_models import networks
from sempar.nn.language_models.loading import Pretrained
from sempar.nn.language_models.networks import Causal, Continuation, EncoderDecoder
from sempar.nn.language_models.search import beam_search
from tests.tiny import edit_config, generator

FAMILIES = ["Llama", "GPT2", "T5", "Bart"]


def loaded(folder, family):
    plain = generator(folder, family)
    model = Pretrained.load(str(folder), "text generator")
    return plain, (EncoderDecoder if plain.config.is_encoder_decoder else Causal)(model)


def table(plain, given, target):
    """(len(target) + 1, vocabulary) log-probabilities, with no batch, mask or cache."""
    if plain.config.is_encoder_decoder:
        logits = plain(torch.tensor([given]), decoder_input_ids=torch.tensor([[0, *target]])).logits[0]
    else:
        logits = plain(torch.tensor([given + target])).logits[0, len(given) - 1 :]
    return logits.log_softmax(-1)


def log_probability(plain, given, target):
    return table(plain, given, target)[range(len(target)), target].sum()


def items(count):
    """From few tokens, so that many share a prefix or are equal."""
    rng = random.Random(0)
    return [Continuation(*(rng.choices([3, 4], k=rng.randint(1, 6)) for _ in range(2))) for _ in range(count)]


@pytest.mark.parametrize("family", [*FAMILIES, "Bloom", "Mistral"])
@pytest.mark.parametrize("room", [1, 20, 256])
def test_scores_equal_a_plain_computation_however_items_are_grouped(tmp_path, monkeypatch, family, room):
    monkeypatch.setattr(networks, "_TOKENS_AT_ONCE", {"cpu": room, "cuda": room})
    plain, network = loaded(tmp_path, family)
    expected = [log_probability(plain, *item).item() for item in items(30)]
    assert network.score(items(30)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_group_has_the_gradients_of_its_items_taken_singly(tmp_path, family):
    plain, network = loaded(tmp_path, family)
    network.log_probabilities(items(8)).sum().backward()
    sum(log_probability(plain, *item) for item in items(8)).backward()
    for ours, theirs in zip(network.network.parameters(), plain.parameters(), strict=True):
        assert torch.allclose(ours.grad.cpu(), theirs.grad, atol=1e-3, rtol=1e-3)


def test_an_empty_target_is_certain(tmp_path):
    _, network = loaded(tmp_path, "Llama")
    empty, other = Continuation([3], []), Continuation([4], [5])
    assert network.score([empty]) == [0]
    assert network.score([empty, other]) == pytest.approx([0, *network.score([other])], abs=1e-4)


def test_building_a_network_reaches_for_no_host(tmp_path, monkeypatch):
    generator(tmp_path, "GPT2")
    edit_config(tmp_path, model_type="gpt_neo")  # whose module looks for kernels when it is imported
    reached = []

    def refuse(*address, **_):
        reached.append(address)
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    with pytest.raises(SemparError, match="no weights that fit"):
        Pretrained.load(str(tmp_path), "text generator")
    assert not reached


def test_a_shared_prefix_is_computed_once(tmp_path):
    _, network = loaded(tmp_path, "Llama")
    seen = []
    network.network.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.extend(*ids[0]))
    network.score([Continuation([5, 6, 7], [8, last, 2]) for last in (9, 10, 11)])
    assert sorted(seen) == [5, 6, 7, 8, 9, 10, 11]


@torch.no_grad()
def plain_search(plain, given, end, width, max_steps):
    live, finished = [(0.0, [])], []
    for _ in range(max_steps):
        grown = [
            (score + step, [*tokens, token])
            for score, tokens in live
            for token, step in enumerate(table(plain, given, tokens)[-1].tolist())
        ]
        best = sorted(grown, reverse=True)[: width - len(finished)]
        finished += [each for each in best if each[1][-1] == end]
        live = [each for each in best if each[1][-1] != end]
    return sorted(finished, reverse=True)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("width", [1, 4])
def test_search_equals_a_plain_one(tmp_path, family, width):
    plain, network = loaded(tmp_path, family)
    givens = [[9, 8, 7, 6, 5], [20], [30, 31, 32]]
    # A random network seldom writes any one token, so the end is one that it is seen to write.
    written = []
    for _ in range(3):
        written.append(table(plain, givens[0], written)[-1].argmax().item())
    found = beam_search(network, givens, written[-1], width, 6)
    assert any(found)
    for given, hypotheses in zip(givens, found, strict=True):
        expected = plain_search(plain, given, written[-1], width, 6)
        assert hypotheses == [(tokens, pytest.approx(score, abs=1e-3)) for score, tokens in expected]


@pytest.mark.parametrize("family", FAMILIES)
def test_tied_weights_are_stored_once_and_come_back(tmp_path, family):
    plain, network = loaded(tmp_path, family)
    stored = network.model.store()
    assert sum(array.shape == (260, 32) for array in stored.arrays.values()) == 1
    restored = Pretrained.restore("it", "text generator", stored).network.state_dict()
    assert all(torch.equal(restored[name].cpu(), tensor) for name, tensor in plain.state_dict().items())
