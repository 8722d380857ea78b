// GPT-mini: a decoder-only transformer with pre-normalisation and learned positions.
#pragma once

#include "weights.hpp"

namespace gatehouse {

// One layer's keys and values, each [batch, heads, positions, width / heads].
struct LayerCache {
  at::Tensor keys, values;
};

class Gpt {
public:
  Gpt(const gh_model &shape, int64_t positions, Weights &weights) : shape_(shape) {
    const int64_t width = shape.width;
    const auto norm = [&] { return Norm{weights.constant(width, 1), weights.constant(width, 0)}; };
    tokens_ = weights.normal({shape.classes, width}, 1);
    for (int64_t i = 0; i < shape.layers; i++) {
      blocks_.push_back({norm(), weights.linear(width, 3 * width), weights.linear(width, width), norm(),
                         weights.linear(width, 4 * width), weights.linear(4 * width, width)});
    }
    final_norm_ = norm();
    head_ = weights.linear(width, shape.classes);
    // Drawn last, so that their number changes no other weight.
    positions_ = weights.normal({positions, width}, 0.1);
  }

  std::vector<LayerCache> new_cache() const {
    const std::vector<int64_t> size = {shape_.batch, shape_.heads, positions_.size(0), shape_.width / shape_.heads};
    std::vector<LayerCache> cache(blocks_.size());
    for (LayerCache &layer : cache) {
      layer = {at::zeros(size, tokens_.options()), at::zeros(size, tokens_.options())};
    }
    return cache;
  }

  // Maps tokens [batch, n] to states [batch, n, width]. With a cache, they are
  // either a whole prompt at position 0, or one later token.
  at::Tensor states(const at::Tensor &tokens, const std::vector<LayerCache> *cache = nullptr,
                    int64_t position = 0) const {
    at::Tensor x = at::embedding(tokens_, tokens) + positions_.narrow(0, position, tokens.size(1));
    for (size_t i = 0; i < blocks_.size(); i++) {
      const Block &block = blocks_[i];
      const LayerCache *layer = cache != nullptr ? &(*cache)[i] : nullptr;
      x = x + block.attention_out(attend(block.attention_in(block.attention_norm(x)), layer, position));
      x = x + block.contract(at::gelu(block.expand(block.mlp_norm(x))));
    }
    return x;
  }

  at::Tensor logits(const at::Tensor &states) const { return head_(final_norm_(states)); }

private:
  struct Norm {
    at::Tensor weight, bias;
    at::Tensor operator()(const at::Tensor &x) const { return at::layer_norm(x, weight.sizes(), weight, bias); }
  };
  struct Block {
    Norm attention_norm;
    Linear attention_in, attention_out;
    Norm mlp_norm;
    Linear expand, contract;
  };

  at::Tensor attend(const at::Tensor &projected, const LayerCache *cache, int64_t position) const {
    const int64_t batch = projected.size(0);
    const int64_t length = projected.size(1);
    const auto parts = projected.view({batch, length, 3, shape_.heads, -1}).permute({2, 0, 3, 1, 4}).unbind(0);
    at::Tensor keys = parts[1];
    at::Tensor values = parts[2];
    if (cache != nullptr) {
      cache->keys.narrow(2, position, length).copy_(keys);
      cache->values.narrow(2, position, length).copy_(values);
      keys = cache->keys.narrow(2, 0, position + length);
      values = cache->values.narrow(2, 0, position + length);
    }
    // A single later token may see every key, and the causal mask would show it only the first.
    const bool causal = position == 0;
    return at::scaled_dot_product_attention(parts[0], keys, values, {}, 0.0, causal)
        .transpose(1, 2)
        .reshape({batch, length, shape_.width});
  }

  gh_model shape_;
  at::Tensor tokens_, positions_;
  std::vector<Block> blocks_;
  Norm final_norm_;
  Linear head_;
};

} // namespace gatehouse
