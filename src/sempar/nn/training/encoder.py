"""The twin of `nn.encoder`."""

import torch
from torch import Tensor, nn

from sempar.nn.batch import Sources
from sempar.nn.options import NetworkOptions
from sempar.nn.training.elementwise import Dropout


class Encoder(nn.Module):
    """One LSTM a direction: padding then always trails, so the fused kernel needs no packing."""

    def __init__(self, options: NetworkOptions, vocabulary_size: int) -> None:
        super().__init__()
        self.word_dropout = options.word_dropout
        self.dropout = Dropout(options.source_dropout)
        self.embedding = nn.Embedding(vocabulary_size, options.embedding)
        count = 2 if options.bidirectional else 1
        self.directions = nn.ModuleList(
            nn.LSTM(options.embedding, options.hidden // count) for _ in range(count)
        )

    def forward(self, sources: Sources, added: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The states (batch, length, hidden) and a summary (batch, hidden).

        `added` (batch, length, embedding) goes on top of the words' embeddings.
        """
        words = sources.words
        if self.training and self.word_dropout:
            dropped = torch.rand(words.shape, device=words.device) < self.word_dropout
            words = torch.where(dropped, sources.shapes, words)
        embedded = self.embedding(words.T)
        embedded = self.dropout(embedded if added is None else embedded + added.transpose(0, 1))
        last = sources.lengths - 1
        examples = torch.arange(len(last), device=last.device)
        mirror = (last - torch.arange(len(embedded), device=last.device)[:, None]) % len(embedded)
        states, summary = [], []
        for backwards, lstm in enumerate(self.directions):
            outputs, _ = lstm(embedded[mirror, examples] if backwards else embedded)
            summary.append(outputs[last, examples])
            states.append(outputs[mirror, examples] if backwards else outputs)
        joined = torch.cat(states, -1).transpose(0, 1).contiguous().to(embedded.dtype)
        return self.dropout(joined), torch.cat(summary, -1)
