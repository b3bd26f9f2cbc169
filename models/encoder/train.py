"""Train the encoder's adapter and heads. docs/encoder.md has the method.

cargo build --release --examples
train.py target/release/examples/encoder-words target/release/examples/encoder-drafts [--checkpoint FILE]
"""

import argparse
import functools
import random
import time
from pathlib import Path

import torch
from safetensors.torch import save_file
from samples import HERE, UNLABELLED, Corpus, Sample
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

BASE = "sentence-transformers/all-MiniLM-L6-v2"
SEED = 1
WIDTH = 384
RANK = 24
ROLE_WIDTH = 96
# Logits are this times a cosine, as in src/model/encoder/heads.rs.
SCALE = 24.0
BATCH = 64
MAX_PIECES = 48


class Adapted(nn.Module):
    """A frozen linear layer plus a low-rank update."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs)
        return outputs + functional.linear(functional.linear(inputs, self.down), self.up)


class Encoder(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(BASE)
        self.edges = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.pieces = functools.cache(lambda word: tokenizer.encode(word, add_special_tokens=False))
        self.bert = AutoModel.from_pretrained(BASE, add_pooling_layer=False, attention_probs_dropout_prob=0.0)
        self.bert.requires_grad_(False)
        for name, layer in list(self.bert.named_modules()):
            if isinstance(layer, nn.Linear):
                self.bert.set_submodule(name, Adapted(layer))
        self.recipes = nn.Parameter(torch.zeros(classes, WIDTH))
        # A word's role depends on the word in its context, on the recipe, and on how the two agree.
        self.role_hidden = nn.Linear(3 * WIDTH, ROLE_WIDTH)
        self.role_out = nn.Linear(ROLE_WIDTH, 3)

    def forward(self, samples: list[Sample]) -> tuple[Tensor, Tensor]:
        """Each request's unit vector, and the state of the first piece of each word of them all."""
        rows, firsts = [], []
        for row, sample in enumerate(samples):
            pieces = [self.edges[0]]
            for word in sample.words:
                firsts.append((row, min(len(pieces), MAX_PIECES - 1)))
                pieces += self.pieces(word.text)
            rows.append(torch.tensor([*pieces[: MAX_PIECES - 1], self.edges[1]]))
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        with torch.autocast("cpu", torch.bfloat16):
            states = self.bert(padded, attention_mask=padded > 0).last_hidden_state.float()
        requests = functional.normalize((states * (padded > 0)[..., None]).sum(1))
        return requests, states[[row for row, _ in firsts], [column for _, column in firsts]]

    def logits(self, requests: Tensor) -> Tensor:
        return SCALE * requests @ functional.normalize(self.recipes).T

    def roles(self, words: Tensor, recipes: Tensor) -> Tensor:
        heads = functional.normalize(self.recipes[recipes]).detach() * WIDTH**0.5
        logits: Tensor = self.role_out(self.role_hidden(torch.cat([words, heads, words * heads], 1)).relu())
        return logits

    def batches(self, samples: list[Sample]) -> list[list[Sample]]:
        """Of like length, so that little is padding."""
        ordered = sorted(samples, key=lambda sample: sum(len(self.pieces(word.text)) for word in sample.words))
        return [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]


@torch.no_grad()
def start_from_means(encoder: Encoder, samples: list[Sample]) -> None:
    encoder.eval()
    for batch in encoder.batches(samples):
        encoder.recipes.index_add_(0, torch.tensor([sample.recipe for sample in batch]), encoder(batch)[0])
    encoder.recipes.copy_(functional.normalize(encoder.recipes))


@torch.no_grad()
def report(name: str, encoder: Encoder, samples: list[Sample]) -> None:
    encoder.eval()
    hits = torch.cat(
        [
            encoder.logits(encoder(batch)[0]).topk(5).indices == torch.tensor([[sample.recipe] for sample in batch])
            for batch in encoder.batches(samples)
        ]
    ).float()
    print(f"{name}: held-out recipe first {hits[:, 0].mean():.1%}, among five {hits.sum(1).mean():.1%}", flush=True)


def loss(encoder: Encoder, corpus: Corpus, batch: list[Sample]) -> Tensor:
    requests, words = encoder(batch)
    logits, recipes = encoder.logits(requests), torch.tensor([sample.recipe for sample in batch])
    near = logits.detach().scatter(1, recipes[:, None], -SCALE).topk(3).indices
    rivals = near[:, corpus.chance.randrange(3)]
    lengths = torch.tensor([len(sample.words) for sample in batch])
    roles = [word.role for sample in batch for word in sample.words]
    roles += [
        role for it, rival in zip(batch, rivals.tolist(), strict=True) for role in corpus.roles_against(it, rival)
    ]
    predicted = encoder.roles(words.repeat(2, 1), torch.cat([recipes, rivals]).repeat_interleave(lengths.repeat(2)))
    role_loss = functional.cross_entropy(predicted, torch.tensor(roles), ignore_index=UNLABELLED).nan_to_num()
    meant = torch.tensor([sample.recipe if sample.is_meant else UNLABELLED for sample in batch])
    return functional.cross_entropy(logits, meant, ignore_index=UNLABELLED).nan_to_num() + role_loss


def save(encoder: Encoder, ids: list[str]) -> None:
    trained = {name.removeprefix("bert."): it for name, it in encoder.named_parameters() if it.requires_grad}
    tensors = {name: it.detach().half() for name, it in trained.items()}
    heads = encoder.recipes.detach()
    tensors["recipes"] = (127 * heads / heads.abs().amax(1, keepdim=True)).round().to(torch.int8)
    save_file(tensors, HERE / "weights.safetensors", {"recipes": " ".join(ids)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader", type=Path, help="the encoder-words example, built")
    parser.add_argument("drafter", type=Path, help="the encoder-drafts example, built")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--checkpoint", type=Path, help="written after each epoch; training resumes from it")
    args = parser.parse_args()
    torch.manual_seed(SEED)
    corpus = Corpus(args.reader, args.drafter, random.Random(SEED))
    encoder = Encoder(len(corpus.ids) + 1)
    adapter = [it for name, it in encoder.named_parameters() if it.requires_grad and name != "recipes"]
    optimiser = torch.optim.AdamW([{"params": adapter}, {"params": [encoder.recipes]}], weight_decay=0.0, fused=True)
    done = 0
    if args.checkpoint and args.checkpoint.exists():
        done, weights, moments = torch.load(args.checkpoint)
        encoder.load_state_dict(weights, strict=False)
        optimiser.load_state_dict(moments)
    else:
        start_from_means(encoder, corpus.written + corpus.spoken[::6])
        report("untrained", encoder, corpus.held_out)
    for epoch in range(done, args.epochs):
        started = time.monotonic()
        corpus.chance.seed(SEED + epoch)
        torch.manual_seed(SEED + epoch)
        batches = encoder.batches(corpus.epoch())
        corpus.chance.shuffle(batches)
        encoder.train()
        for step, batch in enumerate(batches):
            progress = (epoch + step / len(batches)) / args.epochs
            for group, peak in zip(optimiser.param_groups, [2e-3, 1.5e-3], strict=True):
                group["lr"] = peak * min(progress * 30 + 0.01, 1 - progress)
            optimiser.zero_grad()
            torch.autograd.backward(loss(encoder, corpus, batch))
            optimiser.step()
        report(f"epoch {epoch + 1} ({time.monotonic() - started:.0f} s)", encoder, corpus.held_out)
        if args.checkpoint:
            weights = {name: it for name, it in encoder.named_parameters() if it.requires_grad}
            torch.save((epoch + 1, weights, optimiser.state_dict()), args.checkpoint)
    save(encoder, corpus.ids)


if __name__ == "__main__":
    main()
