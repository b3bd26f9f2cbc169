"""Train the language model's adapter on the output of samples.py. docs/models.md has the method.

train.py MODEL.gguf samples.jsonl [--checkpoint FILE]

MODEL.gguf is the file that `sayso setup` installs, so that training sees the quantised weights that sayso runs.
"""

import argparse
import json
import random
import time
from pathlib import Path
from typing import Any

import gguf
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

TOKENIZER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SEED = 1
RANK = 4
PEAK_RATE = 1.5e-3
BATCH = 32
# Samples are sorted by length within runs of this many, so that little is padding.
RUN = 32 * BATCH
CHECKPOINT_SECONDS = 300
IGNORED = -100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Layers, as llama.cpp and as transformers name them.
LAYERS = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
ADAPTED = [layer for layer in LAYERS if "norm" not in layer]
Sample = tuple[list[int], list[int]]


class Adapted(nn.Module):
    """A frozen linear layer plus a low-rank update."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(RANK, base.in_features, device=DEVICE) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(RANK, base.out_features, device=DEVICE))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs)
        return outputs + inputs @ self.down.T.to(inputs.dtype) @ self.up.to(inputs.dtype)


def load(file: Path) -> Any:
    reader = gguf.GGUFReader(file)
    setting = {name.removeprefix("llama."): it.contents() for name, it in reader.fields.items() if "llama." in name}
    config = LlamaConfig(
        vocab_size=len(reader.fields["tokenizer.ggml.tokens"].data),
        hidden_size=setting["embedding_length"],
        intermediate_size=setting["feed_forward_length"],
        num_hidden_layers=setting["block_count"],
        num_attention_heads=setting["attention.head_count"],
        num_key_value_heads=setting["attention.head_count_kv"],
        rms_norm_eps=setting["attention.layer_norm_rms_epsilon"],
        rope_parameters={"rope_type": "default", "rope_theta": setting["rope.freq_base"]},
        tie_word_embeddings=True,
    )
    with torch.device(DEVICE):
        model = LlamaForCausalLM(config).requires_grad_(False)
    for tensor in reader.tensors:
        weights = torch.tensor(gguf.dequantize(tensor.data, tensor.tensor_type), device=DEVICE).squeeze()
        *block, layer, _ = tensor.name.split(".")
        if layer in ("attn_q", "attn_k"):
            # llama.cpp interleaves the two halves of each head's rows.
            weights = weights.unflatten(0, (-1, config.head_dim // 2, 2)).transpose(1, 2).flatten(0, 2)
        name = f"layers.{block[1]}.{LAYERS[layer]}" if block else "norm" if "norm" in layer else "embed_tokens"
        model.model.get_submodule(name).weight.data = weights.bfloat16()
    return model


def adapt(model: Any) -> dict[str, Adapted]:
    """The new layers, by llama.cpp's names."""
    adapters = {}
    for number, block in enumerate(model.model.layers):
        for layer in ADAPTED:
            adapters[f"blk.{number}.{layer}"] = adapter = Adapted(block.get_submodule(LAYERS[layer]))
            block.set_submodule(LAYERS[layer], adapter)
    return adapters


def tokenize(tokenizer: Any, prompt: str, reply: str) -> Sample:
    """In ChatML, in the parts that src/model/engine.rs tokenizes."""
    parts = ["<|im_start|>user\n", prompt, "<|im_end|>\n<|im_start|>assistant\n", f"{reply}<|im_end|>"]
    *asked, answered = (tokenizer.encode(part, add_special_tokens=False) for part in parts)
    return [token for part in asked for token in part], answered


def batches(samples: list[Sample]) -> list[list[Sample]]:
    chance, ordered = random.Random(SEED), []
    for start in range(0, len(samples), RUN):
        run = sorted(samples[start : start + RUN], key=lambda it: len(it[0]) + len(it[1]))
        ordered += chance.sample([run[at : at + BATCH] for at in range(0, len(run), BATCH)], -(-len(run) // BATCH))
    return ordered


def loss(model: Any, batch: list[Sample]) -> Tensor:
    def padded(rows: list[list[int]], filler: int) -> Tensor:
        return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler).to(DEVICE)

    tokens = padded([asked + answered[:-1] for asked, answered in batch], 0)
    targets = padded([[IGNORED] * (len(asked) - 1) + answered for asked, answered in batch], IGNORED)
    states = model.model(tokens, use_cache=False).last_hidden_state[targets != IGNORED]
    return functional.cross_entropy(model.lm_head(states).float(), targets[targets != IGNORED])


def train(model: Any, adapters: dict[str, Adapted], samples: list[Sample], checkpoint: Path | None) -> None:
    weights = [factor for adapter in adapters.values() for factor in (adapter.down, adapter.up)]
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    steps, done, saved = batches(samples), 0, time.monotonic()
    if checkpoint and checkpoint.exists():
        done, values, moments = torch.load(checkpoint, map_location=DEVICE)
        for weight, value in zip(weights, values, strict=True):
            weight.data = value
        optimiser.load_state_dict(moments)
    for step in range(done, len(steps)):
        optimiser.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 40, 1 - step / len(steps))
        optimiser.zero_grad()
        torch.autograd.backward(error := loss(model, steps[step]))
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        if step % 100 == 0:
            print(f"step {step} of {len(steps)}: loss {error.item():.3f}", flush=True)
        if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
            torch.save((step + 1, [weight.data for weight in weights], optimiser.state_dict()), checkpoint)
            saved = time.monotonic()


@torch.no_grad()
def save(adapters: dict[str, Adapted], head: int, file: Path) -> None:
    """In signed bytes, as src/model/adapter.rs reads them."""
    tensors = {}
    for name, adapter in adapters.items():
        up = (
            adapter.up.unflatten(1, (-1, 2, head // 2)).transpose(2, 3).flatten(1)
            if name[-2:] in ("_q", "_k")
            else adapter.up
        )
        for part, factor in [("down", adapter.down), ("up", up)]:
            tensors[f"{name}.{part}"] = (127 * factor / factor.abs().amax(1, keepdim=True)).round().to(torch.int8)
        tensors[f"{name}.scales"] = adapter.down.abs().amax(1) * up.abs().amax(1)
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--tokenizer", default=TOKENIZER, help="a name on the hub, or a folder")
    parser.add_argument("--checkpoint", type=Path, help="written every five minutes; training resumes from it")
    args = parser.parse_args()
    torch.manual_seed(SEED)
    model, tokenizer = load(args.model), AutoTokenizer.from_pretrained(args.tokenizer)
    adapters = adapt(model)
    samples = [tokenize(tokenizer, *json.loads(line)) for line in args.samples.read_text().splitlines()]
    train(model, adapters, samples, args.checkpoint)
    save(adapters, model.config.head_dim, Path(__file__).with_name("weights.safetensors"))


if __name__ == "__main__":
    main()
