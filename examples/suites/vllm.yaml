# Llama 3.1 8B in fp16 on vLLM, over batch size, tensor-parallel size and NVLink peer-to-peer.
# It downloads nothing: vLLM fills the model with random numbers, and the tokenizer is made up here.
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
      "transformers_version": "4.43.0",
      "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
      "num_attention_heads": 32, "num_key_value_heads": 8, "rms_norm_eps": 1e-05,
      "vocab_size": 128256, "bos_token_id": 128000, "eos_token_id": 128001, "tie_word_embeddings": false,
      "max_position_embeddings": 131072, "rope_theta": 500000.0,
      "rope_scaling": {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
                       "original_max_position_embeddings": 8192}
    }
    END
    # A word for each id. Some versions of vLLM cannot serve with --skip-tokenizer-init, and decoding is part of the work.
    echo '{"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "t128001"}' >"$model/tokenizer_config.json"
    cat >"$model/tokenizer.json" <<END
    {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"},
     "model": {"type": "WordLevel", "unk_token": "t0", "vocab": {$(seq 0 128255 | sed 's/.*/"t&": &/' | paste -s -d , -)}}}
    END
    # vLLM's own all-reduces go peer to peer whatever NCCL is told.
    if [ "$MATRIX_P2P" = off ]; then
      export VLLM_ALLREDUCE_USE_SYMM_MEM=0 VLLM_ALLREDUCE_USE_FLASHINFER=0
      set -- --disable-custom-all-reduce --compilation-config '{"pass_config": {"fuse_allreduce_rms": false}}'
    fi
    exec vllm serve "$model" --served-model-name llama-3.1-8b --host 127.0.0.1 --port "$PORT" \
      --load-format dummy --dtype float16 --max-model-len 4096 --no-enable-prefix-caching \
      --max-num-seqs "$MATRIX_BATCH" --tensor-parallel-size "$MATRIX_TENSOR_PARALLEL" "$@"
load:
  token_ids: true
  input_tokens: 512
  output_tokens: 128
  goodput: {ttft: 5s, tpot: 100ms}
