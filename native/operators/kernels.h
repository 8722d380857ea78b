#ifndef GATEHOUSE_KERNELS_H
#define GATEHOUSE_KERNELS_H

#include <stddef.h>

enum { GH_CHAINS = 8 };

const char *gh_compiler(void);

// out = a + scale * b, the triad of the STREAM benchmark.
void gh_triad(float *out, const float *a, const float *b, float scale, size_t count);

// Repeats x = x * factor + addend on each of GH_CHAINS values.
void gh_multiply_add(double *values, double factor, double addend, size_t steps);

// out = a * b, for square row-major matrices.
void gh_matmul(float *out, const float *a, const float *b, size_t n);

#endif
