// AdamW and loss scaling, as torch.optim.AdamW(fused=True) and torch.amp.GradScaler
// do them. libtorch's own optimizer launches a dozen kernels for each parameter.
#pragma once

#include <ATen/ATen.h>
#include <c10/core/GradMode.h>

#include <optional>
#include <vector>

namespace gatehouse {

class AdamW {
public:
  // Gradients in float16 underflow unless the loss is scaled up.
  AdamW(std::vector<at::Tensor> parameters, double learning_rate, bool scale_loss)
      : parameters_(std::move(parameters)), learning_rate_(learning_rate) {
    const at::TensorOptions options = parameters_.front().options();
    for (const at::Tensor &parameter : parameters_) {
      means_.push_back(at::zeros_like(parameter));
      squares_.push_back(at::zeros_like(parameter));
    }
    steps_.assign(parameters_.size(), at::zeros({}, options));
    if (scale_loss) {
      // Lower than GradScaler's start, which would spend the first steps on overflows.
      scale_ = at::full({}, 1024, options);
      clean_steps_ = at::zeros({}, options.dtype(at::kInt));
    }
  }

  at::Tensor scaled(const at::Tensor &loss) const { return scale_.defined() ? loss * scale_ : loss; }

  // Applies the gradients and frees them. It never waits for the device.
  void step() {
    const c10::NoGradGuard no_grad;
    std::vector<at::Tensor> gradients;
    gradients.reserve(parameters_.size());
    for (const at::Tensor &parameter : parameters_) {
      gradients.push_back(std::move(parameter.mutable_grad()));
    }
    std::optional<at::Tensor> overflow;
    if (scale_.defined()) {
      overflow = at::zeros_like(scale_);
      at::_amp_foreach_non_finite_check_and_unscale_(gradients, *overflow, scale_.reciprocal());
      at::_amp_update_scale_(scale_, clean_steps_, *overflow, /*growth=*/2, /*backoff=*/0.5, /*interval=*/2000);
      steps_.front().sub_(*overflow); // a step that overflowed is skipped
    }
    steps_.front().add_(1);
    at::_fused_adamw_(parameters_, gradients, means_, squares_, {}, steps_, learning_rate_, /*beta1=*/0.9,
                      /*beta2=*/0.999, /*weight_decay=*/0.01, /*eps=*/1e-8, /*amsgrad=*/false, /*maximize=*/false,
                      /*grad_scale=*/std::nullopt, overflow);
  }

private:
  std::vector<at::Tensor> parameters_, means_, squares_;
  std::vector<at::Tensor> steps_; // one count, listed once for each parameter
  at::Tensor scale_, clean_steps_;
  double learning_rate_;
};

} // namespace gatehouse
