# A GGUF model behind llama.cpp's server: at 1, 10, 50 and 100 streams, then under Poisson arrivals.
#
#   MODEL=model.gguf gatehouse run examples/suites/llama-cpp.yaml
#
# To try it without a download, write a model with tiny_gguf.py and add --quick.
builtin: serving
server:
  needs: [llama-server]
  # Each of the 16 slots gets a sixteenth of the context. Further requests queue.
  command: >-
    exec llama-server --model "${MODEL:?set MODEL to a .gguf file}" --host 127.0.0.1 --port "$PORT"
    --parallel 16 --ctx-size 16384 --threads-http 128
load:
  concurrency: [1, 10, 50, 100]
  rate: [4]
  input_tokens: 512
  output_tokens: 128
  goodput: {ttft: 2s, tpot: 100ms}
