"""A Llama of a million weights, with a tokenizer and an optimiser that let one core train it in minutes."""

import ast
import builtins
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

sys.path.append(str(Path(__file__).resolve().parents[1] / "recipe"))
from muon import Muon

_PAD, _END = "<pad>", "<end>"
_NAMES, _OTHER_TOKENS = 1000, 800
_NUMBER = r"\b\d+(?:\.\d+)?\b(?!-D)"


def _names_in(code: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(code)))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return names - {"wp", *dir(builtins)}


def make_tokenizer(prompts: list[str], answers: list[str]) -> Any:
    """Encodes any text. A common name is one token wherever it stands, which makes it easy to copy."""
    counts = Counter(name for answer in answers for name in sorted(_names_in(answer)))
    names = [name for name, _ in counts.most_common(_NAMES)]
    any_name = re.compile(rf"\b(?:{'|'.join(names)})\b")
    tokenizer = Tokenizer(models.BPE())
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)  # type: ignore[attr-defined]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(_NUMBER), "isolated"), as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_OTHER_TOKENS, special_tokens=[_PAD, _END], initial_alphabet=as_bytes.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator((piece for text in prompts + answers for piece in any_name.split(text)), trainer)
    tokenizer.add_tokens([AddedToken(name, single_word=True) for name in names])
    template = "{% for message in messages %}{{ message.content }}{{ eos_token }}{% endfor %}"
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token=_PAD, eos_token=_END, chat_template=template)


def make_model(tokenizer: Any) -> Any:
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=128,
        intermediate_size=320,
        num_hidden_layers=4,
        num_attention_heads=4,
        tie_word_embeddings=True,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    return LlamaForCausalLM(config)


def make_optimiser(model: Any, learning_rate: float) -> Any:
    """AdamW for embeddings and norms. Each of its steps takes one of Muon on the matrices, at the same rate."""
    matrices = [it for it in model.model.layers.parameters() if it.ndim == 2]
    others = [it for it in model.parameters() if not any(it is matrix for matrix in matrices)]
    adam, muon = torch.optim.AdamW(others, learning_rate, betas=(0.9, 0.98), weight_decay=0), Muon(matrices)

    def step_muon(*_: object) -> None:
        muon.param_groups[0]["lr"] = adam.param_groups[0]["lr"]
        muon.step()

    adam.register_step_post_hook(step_muon)
    return adam
