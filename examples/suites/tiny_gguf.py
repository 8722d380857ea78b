"""Writes a Llama model of about 1 MB with random weights, for trying llama-cpp.yaml without a download.

Usage: python tiny_gguf.py model.gguf (needs the gguf package)
"""

import itertools
import string
import sys

import gguf  # type: ignore[import-not-found, unused-ignore]
import numpy as np

LAYERS, WIDTH, HEADS, HIDDEN = 2, 64, 2, 128


def main(path: str) -> None:
    special = ["<unk>", "<s>", "</s>"]
    raw_bytes = [f"<0x{byte:02X}>" for byte in range(256)]
    letters = "▁" + string.ascii_lowercase
    pieces = [*letters, *map("".join, itertools.product(letters, repeat=2))]
    tokens = special + raw_bytes + pieces
    kind = gguf.TokenType

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(16384)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([kind.UNKNOWN, kind.CONTROL, kind.CONTROL] + [kind.BYTE] * 256 + [kind.NORMAL] * len(pieces))

    random = np.random.default_rng(0)

    def add_matrix(name: str, rows: int, columns: int, zero_rows: int = 0) -> None:
        weights = random.normal(0, 0.1, (rows, columns)).astype(np.float32)
        weights[:zero_rows] = 0
        writer.add_tensor(f"{name}.weight", weights)

    def add_norm(name: str) -> None:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))

    add_matrix("token_embd", len(tokens), WIDTH)
    for layer in range(LAYERS):
        add_norm(f"blk.{layer}.attn_norm")
        add_norm(f"blk.{layer}.ffn_norm")
        for name in ("attn_q", "attn_k", "attn_v", "attn_output"):
            add_matrix(f"blk.{layer}.{name}", WIDTH, WIDTH)
        add_matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
        add_matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
        add_matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)
    add_norm("output_norm")
    # A raw byte is then never the likeliest token, so the output is valid UTF-8.
    add_matrix("output", len(tokens), WIDTH, zero_rows=len(special) + len(raw_bytes))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
