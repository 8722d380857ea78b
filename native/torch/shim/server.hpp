// Answers one fixed request again and again: greedy generation with a key-value
// cache for GPT-mini, and classification for ResNet18.
#pragma once

#include "gpt.hpp"
#include "resnet.hpp"

#include <c10/core/InferenceMode.h>

#include <optional>

struct gh_server {
public:
  // A GPT generates this many tokens for each prompt.
  gh_server(const gh_model &shape, int64_t tokens, at::Device device)
      : weights_(device, shape.type, gatehouse::Weights::Use::inference), timeline_(device, 2), tokens_(tokens) {
    const at::Generator random = gatehouse::seeded(3);
    if (shape.architecture == GH_GPT) {
      cache_ = gpt_.emplace(shape, shape.length + tokens - 1, weights_).new_cache();
      input_ = at::randint(shape.classes, {shape.batch, shape.length}, random, at::kLong).to(device);
    } else {
      resnet_.emplace(shape, weights_);
      input_ = at::randn({shape.batch, 3, shape.length, shape.length}, random).to(weights_.options());
    }
  }

  double load_seconds() const { return weights_.load_seconds(); }

  gh_reply serve() {
    const c10::InferenceMode inference;
    timeline_.start();
    at::Tensor choice = choose(input_, 0);
    timeline_.end_phase();
    for (int64_t made = 1; made < tokens_; made++) {
      gatehouse::synchronize(input_.device()); // a server waits for each token, in order to send it
      choice = choose(choice, input_.size(1) + made - 1);
    }
    timeline_.end_phase();
    return {timeline_.seconds(0), timeline_.seconds(1)};
  }

  void read_logits(float *logits) const {
    TORCH_CHECK(logits_.defined(), "there are no logits before the first request");
    const c10::InferenceMode inference;
    at::from_blob(logits, logits_.sizes(), at::kFloat).copy_(logits_);
  }

  // Compares the logits of every generated token with one pass over the whole text.
  double cache_error() {
    TORCH_CHECK(gpt_, "only a GPT has a cache");
    const c10::InferenceMode inference;
    std::vector<at::Tensor> text = {input_};
    std::vector<at::Tensor> cached;
    for (int64_t made = 0; made < tokens_; made++) {
      text.push_back(choose(text.back(), made == 0 ? 0 : input_.size(1) + made - 1));
      cached.push_back(logits_);
    }
    text.pop_back();
    const at::Tensor plain = gpt_->logits(gpt_->states(at::cat(text, 1)).slice(1, input_.size(1) - 1));
    return gatehouse::relative_error(at::cat(cached, 1), plain);
  }

private:
  // Returns the likeliest next token, or class.
  at::Tensor choose(const at::Tensor &input, int64_t position) {
    logits_ = gpt_ ? gpt_->logits(gpt_->states(input, &cache_, position).slice(1, -1)) : resnet_->logits(input);
    return logits_.argmax(-1);
  }

  gatehouse::Weights weights_;
  gatehouse::Timeline timeline_;
  int64_t tokens_;
  std::optional<gatehouse::Gpt> gpt_;
  std::optional<gatehouse::ResNet18> resnet_;
  std::vector<gatehouse::LayerCache> cache_;
  at::Tensor input_, logits_;
};
