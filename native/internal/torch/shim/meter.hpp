// The peak memory that tensors hold on one device.
#pragma once

#include <torch/csrc/profiler/orchestration/observer.h>

#include <algorithm>
#include <mutex>

namespace gatehouse {

namespace profiler = torch::profiler::impl;

// PyTorch's allocators tell the profiler their running total on every device.
// Its maximum is what torch.cuda.max_memory_allocated gives, without the need
// for CUDA's headers; on the CPU it is exact, where the resident size is not.
// The meter takes the profiler's place, switched off but for memory.
class Meter final : public profiler::ProfilerStateBase {
public:
  explicit Meter(c10::Device device)
      : ProfilerStateBase(profiler::ProfilerConfig(profiler::ProfilerState::Disabled, /*report_input_shapes=*/false,
                                                   /*profile_memory=*/true)),
        device_(device) {}

  profiler::ActiveProfilerType profilerType() override { return profiler::ActiveProfilerType::NONE; }

  void reportMemoryUsage(void * /*block*/, int64_t /*change*/, size_t allocated, size_t /*reserved*/,
                         c10::Device device) override {
    if (device.type() == device_.type()) {
      const std::lock_guard<std::mutex> lock(state_mutex_); // the backward pass has threads of its own
      peak_ = std::max(peak_, allocated);
    }
  }

  size_t peak() {
    const std::lock_guard<std::mutex> lock(state_mutex_);
    return peak_;
  }

private:
  c10::Device device_;
  size_t peak_ = 0;
};

} // namespace gatehouse
