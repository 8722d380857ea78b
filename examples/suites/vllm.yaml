# Llama 3.1 8B in fp16 on vLLM, over batch size, tensor-parallel size and NVLink peer-to-peer.
# It needs no weights, tokenizer or download: vLLM fills the model with random numbers.
# Each cell has a server of its own, and those that need more GPUs than there are, are skipped.
#
#   gatehouse run examples/suites/vllm.yaml
builtin: serving
matrix:
  batch: [1, 8, 32, 128] # the server's limit, and the number of streams
  tensor_parallel: [1, 2, 4, 8]
  p2p: [on, off]
  exclude:
    - {tensor_parallel: 1, p2p: off}
server:
  needs: [vllm]
  model: llama-3.1-8b
  command: |
    set -e
    model=.gatehouse/models/llama-3.1-8b
    mkdir -p "$model"
    cat >"$model/config.json" <<'END'
    {
      "architectures": ["LlamaForCausalLM"], "model_type": "llama", "hidden_act": "silu",
      "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
      "num_attention_heads": 32, "num_key_value_heads": 8, "rms_norm_eps": 1e-05,
      "vocab_size": 128256, "bos_token_id": 128000, "eos_token_id": 128001, "tie_word_embeddings": false,
      "max_position_embeddings": 131072, "rope_theta": 500000.0,
      "rope_scaling": {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
                       "original_max_position_embeddings": 8192}
    }
    END
    # vLLM's own all-reduce goes peer to peer whatever NCCL is told.
    if [ "$MATRIX_P2P" = off ]; then
      export VLLM_ALLREDUCE_USE_SYMM_MEM=0
      set -- --disable-custom-all-reduce
    fi
    exec vllm serve "$model" --served-model-name llama-3.1-8b --host 127.0.0.1 --port "$PORT" \
      --load-format dummy --skip-tokenizer-init --dtype float16 --max-model-len 4096 --no-enable-prefix-caching \
      --max-num-seqs "$MATRIX_BATCH" --tensor-parallel-size "$MATRIX_TENSOR_PARALLEL" "$@"
load:
  token_ids: true
  input_tokens: 512
  output_tokens: 128
  goodput: {ttft: 5s, tpot: 100ms}
