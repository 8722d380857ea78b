#include "kernels.h"

#include <string.h>

// A loop's speed depends on where it falls in a cache line, which would
// otherwise change with every build of the program around it.
#define KERNEL __attribute__((aligned(64)))

const char *gh_compiler(void) { return __VERSION__; }

KERNEL void gh_triad(float *restrict out, const float *restrict a, const float *restrict b, float scale, size_t count) {
  for (size_t i = 0; i < count; i++) {
    out[i] = a[i] + scale * b[i];
  }
}

KERNEL void gh_multiply_add(double *values, double factor, double addend, size_t steps) {
  double x[GH_CHAINS];
  memcpy(x, values, sizeof x);
  for (size_t step = 0; step < steps; step++) {
    for (int chain = 0; chain < GH_CHAINS; chain++) {
      x[chain] = x[chain] * factor + addend;
    }
  }
  memcpy(values, x, sizeof x);
}

KERNEL void gh_matmul(float *restrict out, const float *restrict a, const float *restrict b, size_t n) {
  memset(out, 0, n * n * sizeof *out);
  for (size_t row = 0; row < n; row++) {
    for (size_t k = 0; k < n; k++) {
      const float scale = a[row * n + k];
      for (size_t column = 0; column < n; column++) {
        out[row * n + column] += scale * b[k * n + column];
      }
    }
  }
}
