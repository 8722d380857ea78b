// Made-up data that a model learns within a few dozen steps.
#pragma once

#include "weights.hpp"

namespace gatehouse {

// Batches along the first dimension. They wait on the device, so that loading them is no part of a step.
struct Batches {
  at::Tensor inputs, targets;
};

// In this language each token has four equally likely successors. The loss thus
// falls towards ln 4 and not towards 0, where a percentage would mean nothing.
inline Batches sentences(const gh_model &shape, at::Device device) {
  constexpr int64_t batches = 64, alphabet = 64, successors = 4;
  const int64_t count = batches * shape.batch;
  const at::Generator random = seeded(2);
  const at::Tensor grammar = at::randperm(alphabet, random, at::kLong);
  std::vector<at::Tensor> columns = {at::randint(alphabet, {count}, random, at::kLong)};
  while (static_cast<int64_t>(columns.size()) <= shape.length) {
    const at::Tensor choice = at::randint(successors, {count}, random, at::kLong);
    columns.push_back((grammar.index_select(0, columns.back()) + choice).remainder(alphabet));
  }
  const at::Tensor text = at::stack(columns, 1);
  return {text.narrow(1, 0, shape.length).reshape({batches, shape.batch, -1}).contiguous().to(device),
          text.narrow(1, 1, shape.length).reshape({batches, -1}).contiguous().to(device)};
}

// Each kind of picture is one colour under noise.
inline Batches pictures(const gh_model &shape, at::Device device) {
  constexpr int64_t batches = 4, kinds = 10;
  const at::Generator random = seeded(2);
  const at::Tensor colours = at::randn({kinds, 3}, random);
  const at::Tensor labels = at::randint(kinds, {batches, shape.batch}, random, at::kLong);
  at::Tensor noise = at::randn({batches, shape.batch, 3, shape.length, shape.length}, random);
  return {noise.add_(at::embedding(colours, labels).view({batches, shape.batch, 3, 1, 1})).to(device),
          labels.to(device)};
}

} // namespace gatehouse
