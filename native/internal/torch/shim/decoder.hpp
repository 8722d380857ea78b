// Greedy generation from GPT-mini with a key-value cache.
#pragma once

#include "gpt.hpp"

#include <c10/core/InferenceMode.h>

struct gh_decoder {
public:
  gh_decoder(const gh_shape &shape, int64_t prompt, at::Device device)
      : model_(shape, device), cache_(model_.new_cache()), capacity_(shape.sequence),
        prompt_(at::randint(shape.vocabulary, {shape.batch, prompt}, gatehouse::seeded(3), at::kLong).to(device)) {}

  // Starts afresh from the prompt, and picks the first token.
  void prefill() {
    position_ = 0;
    feed(prompt_);
  }

  // Picks one more token.
  void decode() {
    TORCH_CHECK(position_ > 0 && position_ < capacity_, "decoding needs a prefilled cache with room left");
    feed(next_);
  }

  // Generates until the cache is full, and compares every step's logits with one
  // pass over the whole text. The difference is relative to the largest logit.
  double cache_error() {
    const c10::InferenceMode inference;
    prefill();
    std::vector<at::Tensor> text = {prompt_};
    std::vector<at::Tensor> cached = {logits_};
    while (position_ < capacity_) {
      text.push_back(next_);
      decode();
      cached.push_back(logits_);
    }
    const at::Tensor plain = model_.logits(model_.states(at::cat(text, 1)).slice(1, prompt_.size(1) - 1));
    return ((at::cat(cached, 1) - plain).abs().max() / plain.abs().max()).item<double>();
  }

private:
  void feed(const at::Tensor &tokens) {
    const c10::InferenceMode inference;
    const int64_t length = tokens.size(1);
    logits_ = model_.logits(model_.states(tokens, &cache_, position_).narrow(1, length - 1, 1));
    position_ += length;
    next_ = logits_.argmax(-1);
  }

  gatehouse::Gpt model_;
  std::vector<gatehouse::LayerCache> cache_;
  int64_t capacity_;
  int64_t position_ = 0;
  at::Tensor prompt_, logits_, next_;
};
