// Operators that compute next to nothing: what the allocator, the links and the runtime cost.
#pragma once

#include "operator.hpp"

#include <optional>
#include <string_view>

namespace gatehouse {

// One call is a whole pattern. Its blocks are never written, so its result is their total size.
inline std::optional<Operator> allocation(std::string_view name, Operands &in) {
  constexpr int64_t count = 32;
  const int64_t unit = in.side * in.side / 4;
  const auto block = [unit, options = in.options.dtype(at::kByte)](int64_t units) {
    return at::empty({units * unit}, options);
  };
  const auto one_at_a_time = [=](int64_t growth) {
    return Operator{{}, [=] {
                      int64_t bytes = 0;
                      for (int64_t i = 0; i < count; i++) {
                        bytes += block(4 + i * growth).numel();
                      }
                      return at::scalar_tensor(bytes, at::kLong);
                    }};
  };
  if (name == "alloc_same") {
    return one_at_a_time(0);
  }
  if (name == "alloc_growing") {
    return one_at_a_time(1);
  }
  if (name == "alloc_fragmented") {
    // Every other block is freed, and the larger ones that follow fit none of the holes.
    return Operator{{}, [=] {
                      std::vector<at::Tensor> blocks(count);
                      std::generate(blocks.begin(), blocks.end(), [&] { return block(2); });
                      for (size_t i = 0; i < blocks.size(); i += 2) {
                        blocks[i].reset();
                      }
                      int64_t bytes = 0;
                      for (at::Tensor &held : blocks) {
                        held = held.defined() ? held : block(3);
                        bytes += held.numel();
                      }
                      return at::scalar_tensor(bytes, at::kLong);
                    }};
  }
  return std::nullopt;
}

// The next GPU. The CPU, on which references are computed, is its own peer.
inline at::Device peer_of(at::Device device) {
  if (device.is_cpu()) {
    return device;
  }
  const int count = c10::impl::VirtualGuardImpl(device.type()).deviceCount();
  return {device.type(), static_cast<c10::DeviceIndex>((device.index() + 1) % count)};
}

// Bandwidth counts the payload once, as a link's rating does.
inline std::optional<Operator> copy(std::string_view name, Operands &in) {
  if (!name.starts_with("copy_")) {
    return std::nullopt;
  }
  const at::Tensor here = in.square();
  const auto between = [&](const at::Tensor &from, const at::TensorOptions &options, bool pinned) {
    const at::Tensor to = at::empty(from.sizes(), options);
    return Operator{in.moves(1), [=] { return to.copy_(from, /*non_blocking=*/pinned); }};
  };
  const bool pinned = name.ends_with("_pinned") && !here.is_cpu();
  if (name.starts_with("copy_h2d")) {
    return between(pinned ? here.cpu().pin_memory() : here.cpu(), in.options, pinned);
  }
  if (name.starts_with("copy_d2h")) {
    return between(here, in.options.device(at::kCPU).pinned_memory(pinned), pinned);
  }
  return between(here, name == "copy_peer" ? in.options.device(peer_of(here.device())) : in.options, false);
}

// Kernels so small that starting them is all of their cost.
inline std::optional<Operator> overhead(std::string_view name, Operands &in) {
  if (name != "launch" && name != "device_switch") {
    return std::nullopt;
  }
  const at::Tensor here = in.draw({1});
  if (name == "launch") {
    return Operator{{}, [=] { return here.neg_(); }};
  }
  // One kernel on each GPU in turn, so what it takes beyond two launches is the switching.
  const at::Tensor there = in.draw({1}).to(peer_of(here.device()));
  Operator op{{}, [=] {
                there.neg_();
                return here.neg_();
              }};
  op.settle = [=] { synchronize(there.device()); };
  return op;
}

} // namespace gatehouse
