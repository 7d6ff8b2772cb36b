"""A small Llama: how it is trained, and how it answers."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from data import END, START
from muon import Muon
from transformers import LlamaConfig, LlamaForCausalLM

_HEAD_WIDTH = 32
_NEIGHBOURS = 1000  # A batch comes from this many rows of about one length, so that little of it is padding.


@dataclass(frozen=True)
class Shape:
    width: int
    layers: int
    context: int


class Learner:
    def __init__(self, vocabulary: list[str], shape: Shape) -> None:
        self.vocabulary, self.context = vocabulary, shape.context
        self.numbers = {token: number for number, token in enumerate(vocabulary)}
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.has_bfloat16 = torch.cuda.is_available() or bool(torch.cpu.get_capabilities().get("amx_bf16"))
        config = LlamaConfig(
            vocab_size=len(vocabulary),
            hidden_size=shape.width,
            intermediate_size=5 * shape.width // 2,
            num_hidden_layers=shape.layers,
            num_attention_heads=shape.width // _HEAD_WIDTH,
            max_position_embeddings=2 * shape.context,  # Prompts are padded when it answers.
            tie_word_embeddings=True,
            pad_token_id=0,
            bos_token_id=None,
            eos_token_id=self.numbers[END],
        )
        self.model = LlamaForCausalLM(config).to(self.device)
        matrices = [it for it in self.model.model.layers.parameters() if it.ndim == 2]
        others = [it for it in self.model.parameters() if not any(it is matrix for matrix in matrices)]
        self.optimisers = [
            Muon(matrices),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0),
        ]

    def step(self, rows: list[list[int]], learning_rate: float) -> float:
        """Learns the answers of the rows, and returns the loss."""
        tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.device)
        in_answer = ((tokens[:, :-1] == self.numbers[START]).cumsum(1) > 0) & (tokens[:, 1:] != 0)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.has_bfloat16):
            states = self.model.model(tokens[:, :-1], use_cache=False).last_hidden_state
            loss = torch.nn.functional.cross_entropy(self.model.lm_head(states[in_answer]), tokens[:, 1:][in_answer])
        self.model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
        return float(loss.detach())

    def answers(self, prompts: list[list[str]], batch_size: int = 64) -> list[list[str]]:
        """Decoded greedily."""
        answers: dict[int, list[str]] = {}
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            rows = [torch.tensor([self.numbers.get(token, 1) for token in (*prompts[it], START)]) for it in batch]
            tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_side="left").to(self.device)
            room = min(self.context - len(rows[0]), 3 * tokens.shape[1] + 100)
            made = self.model.generate(tokens, attention_mask=tokens != 0, max_new_tokens=room, do_sample=False)
            for index, row in zip(batch, made[:, tokens.shape[1] :].tolist(), strict=True):
                answers[index] = [*itertools.takewhile(END.__ne__, (self.vocabulary[number] for number in row))]
        return [answers[index] for index in range(len(prompts))]

    def state(self) -> list[object]:
        return [part.state_dict() for part in (self.model, *self.optimisers)]

    def load(self, state: list[object]) -> None:
        for part, saved in zip((self.model, *self.optimisers), state, strict=True):
            part.load_state_dict(saved)


def batches(rows: list[list[int]], tokens_each: int, seed: int) -> Iterator[list[list[int]]]:
    """Endless, and the same for a seed."""
    shuffler = random.Random(seed)
    while True:
        shuffled = shuffler.sample(rows, len(rows))
        for start in range(0, len(shuffled), _NEIGHBOURS):
            groups: list[list[list[int]]] = [[]]
            for row in sorted(shuffled[start : start + _NEIGHBOURS], key=len):
                if groups[-1] and (len(groups[-1]) + 1) * len(row) > tokens_each:
                    groups.append([])
                groups[-1].append(row)
            yield from shuffler.sample(groups, len(groups))
