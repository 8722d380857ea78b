// ResNet18: a stem, four stages of two residual blocks, and a linear classifier.
#pragma once

#include "weights.hpp"

#include <optional>

namespace gatehouse {

class ResNet18 {
public:
  ResNet18(const gh_model &shape, Weights &weights) : stem_(weights, 3, shape.width, 7, 2) {
    int64_t in = shape.width;
    for (int64_t i = 0; i < 8; i++) {
      const int64_t out = shape.width << (i / 2);
      const int64_t stride = out == in ? 1 : 2;
      blocks_.push_back({{weights, in, out, 3, stride}, {weights, out, out, 3, 1}, std::nullopt});
      if (out != in) {
        blocks_.back().shortcut.emplace(weights, in, out, 1, stride);
      }
      in = out;
    }
    head_ = weights.linear(in, shape.classes);
  }

  // Maps images [batch, 3, side, side] to logits [batch, classes].
  at::Tensor logits(const at::Tensor &images) const {
    at::Tensor x = at::max_pool2d(stem_(images).relu_(), 3, 2, 1);
    for (const Block &block : blocks_) {
      x = block.second(block.first(x).relu_()).add_(block.shortcut ? (*block.shortcut)(x) : x).relu_();
    }
    return head_(x.mean({2, 3}));
  }

private:
  // A convolution and its batch normalisation.
  class Layer {
  public:
    Layer(Weights &weights, int64_t in, int64_t out, int64_t side, int64_t stride)
        : kernel_(weights.kernel({out, in, side, side}, std::sqrt(2.0 / static_cast<double>(out * side * side)))),
          gain_(weights.constant(out, 1)), bias_(weights.constant(out, 0)), mean_(at::zeros({out}, weights.options())),
          variance_(at::ones({out}, weights.options())), stride_(stride), padding_(side / 2),
          training_(weights.training()) {}

    at::Tensor operator()(const at::Tensor &x) const {
      return at::batch_norm(at::conv2d(x, kernel_.widened(), {}, stride_, padding_), gain_, bias_, mean_, variance_,
                            training_, /*momentum=*/0.1, /*eps=*/1e-5, /*cudnn_enabled=*/true);
    }

  private:
    Kernel kernel_;
    at::Tensor gain_, bias_, mean_, variance_;
    int64_t stride_, padding_;
    bool training_;
  };
  struct Block {
    Layer first, second;
    std::optional<Layer> shortcut;
  };

  Layer stem_;
  std::vector<Block> blocks_;
  Linear head_;
};

} // namespace gatehouse
