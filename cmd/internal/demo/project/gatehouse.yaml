pair_budget: 20s
suites:
  kernels:
    setup: ${CC:-cc} -O2 -o bench bench.c -lm
    setup_once: true
    command: ./bench
