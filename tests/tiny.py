"""Hugging Face models with random weights, small enough for tests. Importing this skips without the extra."""

import json

import pytest
import torch

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SIZES = {
    "vocab_size": 260,
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": 64,
    "initializer_range": 0.2,
    "pad_token_id": 0,
}


def tokenizer():
    """A token for each byte."""
    names = ["<pad>", "<s>", "</s>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    made = tokenizers.Tokenizer(tokenizers.models.BPE({name: i for i, name in enumerate(names)}, []))
    made.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.post_processor = tokenizers.processors.BertProcessing(("</s>", 2), ("<s>", 1))
    made.decoder = tokenizers.decoders.ByteLevel()
    return made


def saved(folder, kind, config, **options):
    torch.manual_seed(0)
    network = kind(config).eval()
    network.save_pretrained(folder, **options)
    tokenizer().save(str(folder / "tokenizer.json"))
    return network


def generator(folder, family):
    """Saves a causal model or an encoder-decoder, and gives its network."""
    marks = {"vocab_size": 260, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    two_parts = {"d_model": 32, "decoder_start_token_id": 0}
    halves = {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
    }
    kind, sizes = {
        "Llama": ("ForCausalLM", SIZES | {"hidden_size": 32, "tie_word_embeddings": True}),
        "Mistral": ("ForCausalLM", SIZES | {"num_key_value_heads": 2, "sliding_window": 8}),
        "GPT2": ("LMHeadModel", {"n_embd": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}),
        "Bloom": ("ForCausalLM", {"hidden_size": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}),
        "T5": ("ForConditionalGeneration", two_parts | {"d_kv": 8, "d_ff": 64, "num_layers": 1}),
        "Bart": ("ForConditionalGeneration", two_parts | halves | {"init_std": 0.2}),
    }[family]
    config = getattr(transformers, f"{family}Config")(**sizes | marks)
    return saved(folder, getattr(transformers, family + kind), config)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
