// Trains GPT-mini on a made-up language.
#pragma once

#include "gpt.hpp"

#include <torch/optim/adamw.h>

namespace gatehouse {

// In this language each token has four equally likely successors. The loss thus
// falls towards ln 4 and not towards 0, where a percentage would mean nothing.
inline at::Tensor sentences(int64_t count, int64_t length, int64_t vocabulary) {
  constexpr int64_t successors = 4;
  const at::Generator random = seeded(2);
  const at::Tensor grammar = at::randperm(vocabulary, random, at::kLong);
  std::vector<at::Tensor> columns = {at::randint(vocabulary, {count}, random, at::kLong)};
  while (static_cast<int64_t>(columns.size()) < length) {
    const at::Tensor choice = at::randint(successors, {count}, random, at::kLong);
    columns.push_back((grammar.index_select(0, columns.back()) + choice).remainder(vocabulary));
  }
  return at::stack(columns, 1);
}

} // namespace gatehouse

struct gh_trainer {
public:
  gh_trainer(const gh_shape &shape, double learning_rate, at::Device device)
      : model_(shape, device), optimizer_(model_.parameters(), torch::optim::AdamWOptions(learning_rate)) {
    const at::Tensor text = gatehouse::sentences(batches * shape.batch, shape.sequence + 1, shape.vocabulary);
    inputs_ = text.narrow(1, 0, shape.sequence).reshape({batches, shape.batch, -1}).contiguous().to(device);
    targets_ = text.narrow(1, 1, shape.sequence).reshape({batches, -1}).contiguous().to(device);
  }

  void step() {
    const int64_t batch = steps_++ % batches;
    optimizer_.zero_grad();
    const at::Tensor loss =
        at::cross_entropy_loss(model_.logits(model_.states(inputs_[batch])).flatten(0, 1), targets_[batch]);
    loss.backward();
    optimizer_.step();
    loss_ = loss.detach();
  }

  double last_loss() const { return loss_.item<double>(); }

private:
  // The batches wait on the device, so that loading them is no part of a step.
  static constexpr int64_t batches = 64;

  gatehouse::Gpt model_;
  torch::optim::AdamW optimizer_;
  at::Tensor inputs_, targets_, loss_;
  int64_t steps_ = 0;
};
