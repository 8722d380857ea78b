// Arithmetic on each of NCCL's types, for numbers that are not negative.
#ifndef STANDIN_ELEMENTS_H
#define STANDIN_ELEMENTS_H

#include "standin.h"

#include <math.h>
#include <stdint.h>

static size_t width(ncclDataType_t type) {
  switch (type) {
  case ncclInt8:
  case ncclUint8:
    return 1;
  case ncclFloat16:
  case ncclBfloat16:
    return 2;
  case ncclInt32:
  case ncclUint32:
  case ncclFloat32:
    return 4;
  default:
    return 8;
  }
}

static uint16_t add_short_floats(uint16_t a, uint16_t b, int fraction_bits) {
  const int one = 1 << fraction_bits;
  if (a == 0 || b == 0) {
    return a | b;
  }
  // The exponent's bias is left in, which only scales the sum.
  const double sum = ldexp(one + a % one, a / one) + ldexp(one + b % one, b / one);
  const int exponent = ilogb(sum) - fraction_bits;
  return (uint16_t)(exponent * one + (int)ldexp(sum, -exponent) - one);
}

#define ADD(type) *(type *)sum += *(const type *)term

static void add(ncclDataType_t type, void *sum, const void *term) {
  if (type == ncclFloat16 || type == ncclBfloat16) {
    *(uint16_t *)sum = add_short_floats(*(uint16_t *)sum, *(const uint16_t *)term, type == ncclFloat16 ? 10 : 7);
  } else if (type == ncclFloat32) {
    ADD(float);
  } else if (type == ncclFloat64) {
    ADD(double);
  } else if (width(type) == 1) {
    ADD(uint8_t);
  } else if (width(type) == 4) {
    ADD(uint32_t);
  } else {
    ADD(uint64_t);
  }
}

#endif
