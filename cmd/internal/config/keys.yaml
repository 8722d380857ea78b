# What an editor shows for each key, under the name of the type that the key is read into.
File:
  suites: What to measure, by name.
  db: "The warehouse's file. Default: .gatehouse/results.duckdb."
  testbed: "A name for this kind of hardware. Default: from its GPUs and CPU."
  base: "The branch that changes are compared with. Default: the repository's main branch."
  mainline: Other branches whose runs are baselines, such as release/*.
  max_attempts: "How often ci may measure a doubtful series. Default: 3."
  paired: Compare with the base commit alone, measured on the same runner, and not with history.
  max_pairs: "The most pairs of runs beside the base commit. Default: 120."
  pair_budget: "The most time for pairs of runs beside the base commit. Default: 15m."
  report_only: Exit with 0 on a regression, but still with 2 on an error.
  comment: "When a pull request gets a comment. Default: always."
  accept_label: "The label that accepts a pull request's slowdown. Default: accept-slowdown."
  issues: "Open an issue when main gets slower. Default: true."
  telemetry: "Record the state of the host, GPUs and network during a run. Default: true."
  sample_interval: "The time between readings of telemetry. Default: 1s."
  store: "The fleet's shared store: s3://BUCKET/PREFIX, or a folder."
  share_credentials: Let measured code inherit the store's credentials.
  imports: How to read files that are in no known format.
  benchmarks: Settings for some benchmarks. Later entries win.
  confidence: &confidence "Of the intervals. Default: 95%."
  severity: &severity How much worse each tier starts.
  fail_on: &fail_on "The mildest tier that is red. Default: low."
  also_fail_on: &also_fail_on Other statuses that are red.
  min_samples: &min_samples "A result with several samples, but fewer than this, gets a note. Default: 5."
Override:
  match: The benchmarks that this entry is for. * is any text.
  params: Only series with these parameters.
  metric: Only this metric.
  testbed: Only this testbed.
  better: Which way is better. A metric without a direction is not gated.
  source: FILE:LINE, where a regression is annotated.
  confidence: *confidence
  severity: *severity
  fail_on: *fail_on
  also_fail_on: *also_fail_on
  min_samples: *min_samples
Severity:
  low: "Where a regression starts. Default: 5%."
  medium: "Default: 10%."
  high: "Default: 20%."
  critical: "Default: 50%."
Import:
  files: "A glob for the end of the path. Default: every file."
  path: "What the end of the path says of the results, such as {testbed}/{time}/*_{param.model}.json."
  benchmark: The name for results that the file does not name.
  params: Parameters to add to every result.
  unit: The unit of values that have none.
  better: The direction of every judged result.
  decimal: "The decimal mark: point or comma."
  columns: The roles of columns, and of a pattern's groups.
  pattern: RE2 expressions whose named groups pick figures out of text.
  failure: An expression for a line that makes the patterns' results failed.
Suite:
  builtin: A built-in suite. Give this, command, script or function.
  command: A shell command that measures, and reports in any known format.
  script: A PyTorch training script and its arguments, such as train.py --batch 64. Its steps are timed, and it is then stopped.
  function: module:name, or file.py:name, of a Python function that does one step. It is warmed up and timed.
  setup: A shell command that runs first in the checkout, such as a build.
  setup_once: Run setup once for each checkout, and not before each cell or turn.
  params: Parameters to add to every result. A function gets them as arguments.
  output: "A glob of the files that the command writes. Default: its standard output."
  imports: How to read the command's output, if it is in no known format.
  python: "The interpreter whose environment supplies the engines. Default: python3."
  device: "cpu, cuda or cuda:N. Default: a GPU if the engine can use one."
  env: Variables for the setup and the measurement.
  timeout: "The limit on one measurement, or one cell. Default: 1h, or 10m when quick."
  quick: Always use the quick size.
  p2p: off keeps NCCL off NVLink and peer-to-peer PCIe.
  matrix: Axes, each with a list of values. Every combination is measured in fresh processes, which see it as MATRIX_NAME.
  tune: What `gatehouse tune` seeks among the cells of the matrix.
  when: "The occasions on which ci measures this suite. Default: all."
  paths: ci measures this suite only if a matching file changed. ! takes paths out again.
  budget: The most time that the suite takes in one job of ci, with all its cells and attempts.
  models: The models to measure, such as gpt-mini. The suites in Python also take bert and other families, a name in torchvision, or the path of a config.json.
  sizes: tiny, small, medium or large; for collectives, bytes such as 64M.
  types: Number formats, such as fp32 or bf16.
  operators: Operators, or families of them.
  batches: Texts or images in a batch; for distributed, of all ranks together.
  lengths: Tokens in a training text or a prompt.
  limit_vram_gb: The GiB of memory that each device is left with.
  warmup: Untimed iterations before the timed ones.
  iterations: The most timed iterations.
  min_iterations: The fewest timed iterations.
  max_time: "Ends a case's warm-up and sampling in any event. Default: 300s."
  transport: "nccl or mpi. Default: NCCL if it has two GPUs."
  collectives: "Such as all_reduce or all_gather. Default: all."
  ranks: How many processes, as one count or a list. A script or a function then runs under torchrun.
  hosts: The hosts that share the ranks.
  remote_shell: "The command that reaches another host. Default: ssh."
  rank_timeout: How long the ranks may go without progress.
  rendezvous: "ADDRESS or ADDRESS:PORT at which the ranks meet. Default: the first host's name."
  modes: "ddp, fsdp, fsdp2 or tp. Default: all that apply."
  learning_rate: "Of AdamW. Default: by the model's width."
  bucket_mb: "The size of DDP's gradient buckets in MiB. Default: PyTorch's."
  slow_by: Time to add to each step of one rank, such as 50ms.
  slow_rank: "The rank that is slowed. Default: the last."
  kill_at_step: Kill one rank as this step begins, and resume from a checkpoint.
  kill_rank: "The rank that is killed. Default: the last."
  checkpoint_every: "Steps between checkpoints. Default: 5."
  checkpoint_dir: Where checkpoints go. Several hosts need a folder that they share.
  image_sizes: Pixels to a side of a model's images.
  phases: "Of models: load, inference or training. Default: all."
  executions: "Of models: eager, or compiled with torch.compile. Default: eager."
  threads: "The CPU threads of models, compression and frameworks. Default: 1."
  methods: "Of compression: quantization, pruning or distillation. Default: all."
  bits: "Of quantization: 16, 8 or 4. Default: all."
  sparsities: "The shares of weights that pruning removes. Default: 50%, 75% and 90%."
  frameworks: "pytorch, onnxruntime or tensorflow. Default: all."
  pythons: The interpreter of onnxruntime or tensorflow, where it is not that in python.
  scenarios: "Of frameworks: single-stream, offline or server. Default: all."
  latency_bound: "Which 99% of the server scenario's queries have to meet. Default: 100ms."
  min_duration: "How long each framework runs in a scenario, over all rounds. Default: 10s. MLPerf asks for 10m."
  server: The OpenAI-compatible server of a serving suite.
  load: What a serving suite sends to its server.
Matrix:
  env: Axes that set environment variables. An axis in capitals does so anyway.
  include: Adds settings to the cells that have an entry's values, or else adds the entry as a cell.
  exclude: Removes the cells that have all of an entry's values.
combination:
  env: Values of environment variables.
Tune:
  maximize: The metric to make as high as possible.
  minimize: The metric to make as low as possible.
  benchmark: "A pattern of the benchmarks whose metric counts. Default: all."
  constraints: Limits that a cell has to keep to, such as peak_memory <= 70GiB.
  max_cells: "The most cells to try. Default: 64."
  finalists: "How many cells reach the final. Default: 3."
  rounds: "How often each finalist is measured. Default: 6."
Server:
  command: A shell command that serves in the foreground on $PORT.
  stop: A command to run afterwards, for what a signal does not reach.
  url: The address of a running server. With command, it fixes the port.
  model: "The model to ask for. Default: the first that the server lists."
  api_key_env: The name of the variable that holds the API key.
  ready: "A path that answers 200 once the server is ready. Default: /health, or else /v1/models."
  start_timeout: "How long to wait for the server. Default: 15m, or 30s without command."
  needs: Programs without which a cell is skipped.
  gpus: The number of GPUs without which a cell is skipped.
Load:
  concurrency: "Requests kept open, at each level. Default: 1, 10, 50 and 100, unless there is a rate."
  rate: Poisson arrivals a second, at each level.
  requests: How many are sent at each level.
  input_tokens: "The prompt's length. Default: 512."
  output_tokens: "The reply's length. Default: 128."
  chat: Use /v1/chat/completions in place of /v1/completions.
  token_ids: Send token ids in place of words, for an exact length.
  ignore_eos: Set it to false for a server without this extension.
  body: More fields for each request. null removes a field.
  goodput: The limits within which a request counts towards goodput.
  stall_timeout: "The longest wait for a token. Default: 1m."
  max_errors: "The share of requests that may fail, such as 1%. Default: 0."
  judge: Metrics to gate that are otherwise only shown, such as load_time.
Goodput:
  ttft: The limit on the time to the first token.
  tpot: The limit on the time per output token.
  latency: The limit on a whole request.
