"""A stand-in for `vllm serve`. It refuses what vLLM would, logs its settings, and streams empty tokens.

At the requests that DIE_AT, HANG_AT and REFUSE_AT number, it exits with status 3, never answers, or answers 429.
"""

import argparse
import itertools
import json
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("verb", choices=["serve"])
parser.add_argument("model", type=Path)
parser.add_argument("--served-model-name", default="stand-in")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--load-format", choices=["auto", "dummy"])
parser.add_argument("--dtype", choices=["auto", "float16", "bfloat16"])
parser.add_argument("--api-key")
parser.add_argument("--compilation-config", type=json.loads, default={})
for flag in ("port", "max-model-len", "max-num-seqs", "tensor-parallel-size"):
    parser.add_argument(f"--{flag}", type=int)
for flag in ("no-enable-prefix-caching", "disable-custom-all-reduce"):
    parser.add_argument(f"--{flag}", action="store_true")
settings = parser.parse_args()
requests = itertools.count(1)


def count_parameters() -> int:
    config = json.loads((settings.model / "config.json").read_text())
    words = json.loads((settings.model / "tokenizer.json").read_text())["model"]["vocab"]
    assert sorted(words.values()) == list(range(config["vocab_size"])), "the tokenizer cannot decode every id"
    width = config["hidden_size"]
    keys = width * config["num_key_value_heads"] // config["num_attention_heads"]
    layer = width * (2 * width + 2 * keys + 3 * config["intermediate_size"] + 2)
    return int(config["num_hidden_layers"] * layer + 2 * config["vocab_size"] * width + width)


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, body: str) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        models = {"data": [{"id": settings.served_model_name}]}
        page = {"/health": {}, "/version": {"version": "0.0"}, "/v1/models": models}.get(self.path)
        self.reply(404 if page is None else 200, json.dumps(page))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = str(next(requests))
        if number == os.environ.get("DIE_AT"):
            print("the engine died", flush=True)
            os._exit(3)
        if number == os.environ.get("HANG_AT"):
            Path("hanging").touch()
            time.sleep(3600)
        if number == os.environ.get("REFUSE_AT"):
            return self.reply(429, "")
        if settings.api_key and self.headers["Authorization"] != f"Bearer {settings.api_key}":
            return self.reply(401, "")
        if self.path != "/v1/completions" or request["model"] != settings.served_model_name:
            return self.reply(404, "")
        count = request["max_tokens"]
        events: list[object] = [{"choices": [{"text": "", "finish_reason": None}]}] * (count - 1)
        events.append({"choices": [{"text": "", "finish_reason": "length"}]})
        events.append({"choices": [], "usage": {"prompt_tokens": len(request["prompt"]), "completion_tokens": count}})
        self.reply(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n")


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


print(
    f"stand-in: parameters={count_parameters() if settings.load_format == 'dummy' else 0} dtype={settings.dtype}",
    f"batch={settings.max_num_seqs} ranks={settings.tensor_parallel_size}",
    f"custom_all_reduce={not settings.disable_custom_all_reduce}",
    f"fused={settings.compilation_config.get('pass_config', {}).get('fuse_allreduce_rms', True)}",
    f"NCCL_P2P_DISABLE={os.environ.get('NCCL_P2P_DISABLE', '0')}",
    f"NCCL_NVLS_ENABLE={os.environ.get('NCCL_NVLS_ENABLE', '2')} key={settings.api_key}",
    flush=True,
)
Server((settings.host, settings.port), Handler).serve_forever()
