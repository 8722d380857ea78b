// Operators that create, combine and rearrange tensors. Each allocates its result, as in eager PyTorch.
#pragma once

#include "operator.hpp"

#include <optional>
#include <string_view>

namespace gatehouse {

inline std::optional<Operator> creation(std::string_view name, Operands &in) {
  const std::vector<int64_t> size = {in.side, in.side};
  const at::TensorOptions options = in.options;
  if (name == "full") {
    return Operator{in.moves(1), [=] { return at::full(size, 3, options); }};
  }
  if (name == "randn") {
    return Operator{in.moves(1), [=] { return at::randn(size, options); },
                    [](const at::Tensor &values) { return (values.to(at::kFloat).std() * 10).round(); }};
  }
  return std::nullopt;
}

// Operators whose time goes on reading and writing one square.
inline std::optional<Operator> pass_over(std::string_view name, Operands &in) {
  const int64_t n = in.side;
  const auto elements = static_cast<double>(n * n);
  const auto unary = [&](gh_work work, at::Tensor (*apply)(const at::Tensor &)) {
    return Operator{work, [apply, x = in.square()] { return apply(x); }};
  };
  if (name == "add" || name == "mul") {
    const at::Tensor a = in.square(), b = in.square();
    return Operator{in.moves(3, elements), [a, b, add = name == "add"] { return add ? a + b : a * b; }};
  }
  if (name == "gelu") {
    return unary(in.moves(2), [](const at::Tensor &x) { return at::gelu(x); });
  }
  if (name == "softmax") {
    return unary(in.moves(2), [](const at::Tensor &x) { return x.softmax(1); });
  }
  if (name == "sum") {
    return unary(in.moves(1, elements), [](const at::Tensor &x) { return x.sum(1); });
  }
  if (name == "max") {
    return unary(in.moves(1), [](const at::Tensor &x) { return x.amax(); });
  }
  if (name == "view") {
    return unary({}, [](const at::Tensor &x) { return x.view({-1}); });
  }
  if (name == "transpose") {
    return unary(in.moves(2), [](const at::Tensor &x) { return x.t().contiguous(); });
  }
  if (name == "cat") {
    const at::Tensor a = in.square(), b = in.square();
    return Operator{in.moves(4), [=] { return at::cat({a, b}, 1); }};
  }
  return std::nullopt;
}

inline std::optional<Operator> normalisation(std::string_view name, Operands &in) {
  if (name != "layer_norm" && name != "rms_norm" && name != "batch_norm") {
    return std::nullopt;
  }
  const at::Tensor x = in.square(), gain = in.draw({in.side}), bias = in.draw({in.side});
  if (name == "layer_norm") {
    return Operator{in.moves(2), [=] { return at::layer_norm(x, gain.sizes(), gain, bias); }};
  }
  if (name == "rms_norm") {
    return Operator{in.moves(2), [=] { return at::rms_norm(x, gain.sizes(), gain, 1e-5); }};
  }
  return Operator{in.moves(2), [=] { return at::batch_norm(x, gain, bias, {}, {}, true, 0.1, 1e-5, true); }};
}

inline std::optional<Operator> product(std::string_view name, Operands &in) {
  const int64_t n = in.side;
  const double cube = std::pow(n, 3);
  const auto bytes = [](const at::Tensor &x) { return static_cast<double>(x.nbytes()); };
  if (name == "matmul") {
    const at::Tensor a = in.square(), b = in.square();
    return Operator{in.moves(3, 2 * cube), [=] { return at::mm(a, b); }};
  }
  if (name == "bmm") {
    const at::Tensor a = in.draw({16, n / 4, n / 4}), b = in.draw(a.sizes());
    return Operator{in.moves(3, 2 * 16 * std::pow(n / 4, 3)), [=] { return at::bmm(a, b); }};
  }
  if (name == "conv2d") {
    const at::Tensor x = in.draw({8, 64, n / 16, n / 16}), kernel = in.draw({64, 64, 3, 3});
    const auto flops = static_cast<double>(2 * x.numel() * kernel[0].numel());
    return Operator{{flops, 2 * bytes(x) + bytes(kernel)}, [=] { return at::conv2d(x, kernel, {}, 1, 1); }};
  }
  if (name == "attention") {
    const at::Tensor q = in.draw({2, 8, n, 64}), k = in.draw(q.sizes()), v = in.draw(q.sizes());
    const auto flops = static_cast<double>(4 * q.numel() * n);
    return Operator{{flops, 4 * bytes(q)}, [=] { return at::scaled_dot_product_attention(q, k, v); }};
  }
  return std::nullopt;
}

// One two-layer perceptron: without a graph, recording one, and going back through it.
// The first two differ by the cost of recording the graph.
inline std::optional<Operator> autograd(std::string_view name, Operands &in) {
  if (name != "no_grad_forward" && name != "autograd_forward" && name != "autograd_backward") {
    return std::nullopt;
  }
  const double product_flops = 2 * std::pow(in.side, 3);
  const double deviation = 1 / std::sqrt(in.side);
  const at::Tensor x = in.square(), first = in.square(deviation), second = in.square(deviation);
  first.set_requires_grad(name != "no_grad_forward");
  second.set_requires_grad(name != "no_grad_forward");
  const auto forward = [=] { return at::mm(at::gelu(at::mm(x, first)), second); };
  if (name != "autograd_backward") {
    return Operator{{2 * product_flops, 0}, forward};
  }
  return Operator{{3 * product_flops, 0}, [first, second, output = forward(), slope = in.square()] {
                    output.backward(slope, /*retain_graph=*/true);
                    second.mutable_grad().reset();
                    return std::move(first.mutable_grad());
                  }};
}

} // namespace gatehouse
