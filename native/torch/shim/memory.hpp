// Measuring and limiting the memory that tensors hold.
#pragma once

#include "api.h"
#include "device.hpp"

#include <ATen/ATen.h>
#include <ATen/DeviceAccelerator.h>
#include <c10/core/CPUAllocator.h>
#include <torch/csrc/profiler/orchestration/observer.h>
#include <torch/version.h>

#include <malloc.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace gatehouse {

// glibc otherwise moves its thresholds by what has been freed so far, so that a
// case's page faults, and with them its time, would depend on the cases before it.
inline void steady_host_heap() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
#endif
}

// Hands a GPU's unused pool back to the driver, where PyTorch can do so for any vendor.
inline void empty_pool([[maybe_unused]] c10::Device device) {
#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 9
  if (!device.is_cpu()) {
    at::accelerator::emptyCache();
  }
#endif
}

// A GPU's BLAS takes workspaces from the pool on first use, for the forward and the
// backward thread, and keeps them. They would be charged to whichever case came first.
inline void claim_workspaces(c10::Device device) {
  const at::Tensor x = at::ones({64, 64}, device).set_requires_grad(true);
  at::linear(x, x, x[0]).mm(x).sum().backward();
}

namespace profiler = torch::profiler::impl;

// PyTorch's allocators tell the profiler of every block on every device. That
// gives what torch.cuda.max_memory_allocated does without CUDA's headers, and on
// the CPU it is exact, where the resident size is not. The meter takes the
// profiler's place, switched off but for memory, and ignores older blocks.
class Meter final : public profiler::ProfilerStateBase {
public:
  explicit Meter(c10::Device device)
      : ProfilerStateBase(profiler::ProfilerConfig(profiler::ProfilerState::Disabled, /*report_input_shapes=*/false,
                                                   /*profile_memory=*/true)),
        device_(device) {}

  profiler::ActiveProfilerType profilerType() override { return profiler::ActiveProfilerType::NONE; }

  void reportMemoryUsage(void *block, int64_t change, size_t allocated, size_t reserved, c10::Device device) override {
    // Not by type, since a ROCm build reports its "cuda" devices as HIP.
    if (device.is_cpu() != device_.is_cpu() || (!device.is_cpu() && device.index() != device_.index())) {
      return;
    }
    const std::lock_guard<std::mutex> lock(state_mutex_); // the backward pass has threads of its own
    if (change < 0) {
      held_ += live_.erase(block) > 0 ? change : 0;
      return;
    }
    live_.insert(block);
    held_ += change;
    const auto pool = static_cast<int64_t>(reserved);
    const int64_t held_by_others = static_cast<int64_t>(allocated) - held_;
    seen_.allocated = std::max(seen_.allocated, held_);
    seen_.reserved = std::max(seen_.reserved, pool > 0 ? pool - held_by_others : 0);
    seen_.blocks++;
    seen_.reused += pool > 0 && pool <= last_pool_ ? 1 : 0;
    last_pool_ = pool;
  }

  gh_memory seen() {
    const std::lock_guard<std::mutex> lock(state_mutex_);
    return seen_;
  }

private:
  c10::Device device_;
  std::unordered_set<void *> live_;
  int64_t held_ = 0, last_pool_ = 0;
  gh_memory seen_{};
};

// Stands before the CPU's allocator, and refuses what would pass a limit. Blocks
// are freed by their address alone, as oneDNN requires, so there is only one.
class CappedAllocator final : public c10::Allocator {
public:
  // It is never destroyed, since tensors may outlive everything else.
  static CappedAllocator &only() {
    static auto *const allocator = new CappedAllocator;
    return *allocator;
  }

  void set_limit(size_t bytes) { limit_ = bytes; }

  c10::DataPtr allocate(size_t bytes) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    TORCH_CHECK_WITH(OutOfMemoryError, limit_ == 0 || held_ + bytes <= limit_, "tried to allocate ", bytes,
                     " bytes with ", held_, " of ", limit_, " in use");
    void *const block = inner_->raw_allocate(bytes);
    sizes_[block] = bytes;
    held_ += bytes;
    return {block, block, release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void *to, const void *from, size_t bytes) const override { default_copy_data(to, from, bytes); }

private:
  static void release(void *block) {
    CappedAllocator &self = only();
    const std::lock_guard<std::mutex> lock(self.mutex_);
    if (const auto size = self.sizes_.extract(block)) {
      self.held_ -= size.mapped();
    }
    self.inner_->raw_deallocate(block);
  }

  c10::Allocator *inner_ = c10::GetCPUAllocator();
  std::mutex mutex_;
  std::unordered_map<void *, size_t> sizes_;
  size_t held_ = 0, limit_ = 0;
};

// Makes a device behave as one with less memory.
class MemoryLimit {
public:
  void set(c10::Device device, const Card &card, size_t bytes) {
    if (device.is_cpu()) {
      CappedAllocator::only().set_limit(bytes);
      c10::SetCPUAllocator(&CappedAllocator::only(), /*priority=*/UINT8_MAX);
      return;
    }
    // With the surplus occupied, the context, workspaces and fragmentation all
    // count against the rest, as they would on the smaller card.
    ballast_.reset();
    empty_pool(device);
    TORCH_CHECK(bytes == 0 || card.bytes > 0, "the driver does not give the card's size: leave out limit_vram_gb");
    if (bytes > 0 && bytes < card.bytes) {
      ballast_ = at::empty({static_cast<int64_t>(card.bytes - bytes)}, at::dtype(at::kByte).device(device));
    }
  }

private:
  at::Tensor ballast_;
};

} // namespace gatehouse
