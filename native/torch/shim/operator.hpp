// What the single operators share: their operands, and how they are timed.
#pragma once

#include "weights.hpp"

#include <functional>

namespace gatehouse {

// Makes an operator's inputs: the same numbers in any type and on any device.
class Operands {
public:
  // Values are rounded to one type and then held in another, so that a reference can start from the same ones.
  Operands(int64_t n, at::Device device, at::ScalarType rounded, at::ScalarType held)
      : side(n), options(at::dtype(held).device(device)), rounded_(rounded) {}

  at::Tensor draw(at::IntArrayRef size, double deviation = 1) {
    return at::randn(size, random_).mul_(deviation).to(rounded_).to(options);
  }
  at::Tensor square(double deviation = 1) { return draw({side, side}, deviation); }

  // The work of an operator that has to read or write this many squares.
  gh_work moves(double squares, double flops = 0) const {
    return {flops, squares * static_cast<double>(side * side * static_cast<int64_t>(options.dtype().itemsize()))};
  }

  const int64_t side;
  const at::TensorOptions options;

private:
  at::ScalarType rounded_;
  at::Generator random_ = seeded(4);
};

struct Operator {
  gh_work work;
  std::function<at::Tensor()> call;
  // Reduces a result that is random to something that is not.
  std::function<at::Tensor(const at::Tensor &)> summary = [](const at::Tensor &result) { return result; };
  // Waits for work on another device.
  std::function<void()> settle = [] {};
};

} // namespace gatehouse

struct gh_operator {
public:
  gh_operator(gatehouse::Operator op, at::Device device) : op_(std::move(op)), timeline_(device, 1) {}

  gh_work work() const { return op_.work; }

  // Returns the mean seconds of calls made back to back.
  double time(int64_t calls) {
    timeline_.start();
    for (int64_t i = 0; i < calls; i++) {
      op_.call();
    }
    op_.settle();
    timeline_.end_phase();
    return timeline_.seconds(0) / static_cast<double>(calls);
  }

private:
  gatehouse::Operator op_;
  gatehouse::Timeline timeline_;
};
