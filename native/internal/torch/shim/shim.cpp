// Implements api.h. No exception may cross into Go.
#include "api.h"
#include "decoder.hpp"
#include "meter.hpp"
#include "trainer.hpp"

#include <ATen/Parallel.h>
#include <c10/util/ThreadLocalDebugInfo.h>
#include <torch/cuda.h>

#include <memory>
#include <string>

namespace {

struct Session {
  at::Device device = at::kCPU;
  std::string error;
  std::shared_ptr<gatehouse::Meter> meter;
  std::unique_ptr<c10::DebugInfoGuard> metering;
};

// It is never destroyed, since PyTorch may be gone first.
Session &session() {
  static auto *const only = new Session;
  return *only;
}

template <typename Work> gh_status attempt(const Work &work) noexcept {
  std::string &error = session().error;
  try {
    work();
    return GH_OK;
  } catch (const c10::OutOfMemoryError &refusal) {
    error = refusal.what_without_backtrace();
    return GH_OUT_OF_MEMORY;
  } catch (const c10::Error &failure) {
    error = failure.what_without_backtrace();
    // The CPU allocator has no exception type of its own.
    return error.find("DefaultCPUAllocator") != std::string::npos ? GH_OUT_OF_MEMORY : GH_FAILED;
  } catch (const std::bad_alloc &refusal) {
    error = refusal.what();
    return GH_OUT_OF_MEMORY;
  } catch (const std::exception &failure) {
    error = failure.what();
    return GH_FAILED;
  }
}

const char *last_error() { return session().error.c_str(); }

gh_status count_gpus(int64_t *count) {
  return attempt([=] { *count = static_cast<int64_t>(torch::cuda::device_count()); });
}

gh_status use_device(const char *name, int threads) {
  return attempt([=] {
    session().device = at::Device(name);
    at::set_num_threads(threads);
    // A first tensor initialises the device, or shows that it cannot be used.
    (void)at::zeros({1}, session().device).item<float>();
  });
}

gh_status synchronize() {
  return attempt([] {
    if (session().device.is_cuda()) {
      torch::cuda::synchronize(session().device.index());
    }
  });
}

gh_status start_meter() {
  return attempt([] {
    Session &s = session();
    TORCH_CHECK(!s.metering, "the memory meter is already running");
    s.meter = std::make_shared<gatehouse::Meter>(s.device);
    s.metering = std::make_unique<c10::DebugInfoGuard>(c10::DebugInfoKind::PROFILER_STATE, s.meter);
  });
}

gh_status stop_meter(int64_t *peak) {
  return attempt([=] {
    Session &s = session();
    TORCH_CHECK(s.metering, "the memory meter is not running");
    s.metering.reset();
    *peak = static_cast<int64_t>(s.meter->peak());
  });
}

gh_status new_trainer(gh_shape shape, double learning_rate, gh_trainer **trainer) {
  return attempt([=] { *trainer = new gh_trainer(shape, learning_rate, session().device); });
}

gh_status train_step(gh_trainer *trainer) {
  return attempt([=] { trainer->step(); });
}

gh_status last_loss(gh_trainer *trainer, double *loss) {
  return attempt([=] { *loss = trainer->last_loss(); });
}

void free_trainer(gh_trainer *trainer) { delete trainer; }

gh_status new_decoder(gh_shape shape, int64_t prompt, gh_decoder **decoder) {
  return attempt([=] { *decoder = new gh_decoder(shape, prompt, session().device); });
}

gh_status prefill(gh_decoder *decoder) {
  return attempt([=] { decoder->prefill(); });
}

gh_status decode(gh_decoder *decoder) {
  return attempt([=] { decoder->decode(); });
}

gh_status cache_error(gh_decoder *decoder, double *error) {
  return attempt([=] { *error = decoder->cache_error(); });
}

void free_decoder(gh_decoder *decoder) { delete decoder; }

} // namespace

const gh_torch_api gh_torch = {
    .last_error = last_error,
    .count_gpus = count_gpus,
    .use_device = use_device,
    .synchronize = synchronize,
    .start_meter = start_meter,
    .stop_meter = stop_meter,
    .new_trainer = new_trainer,
    .train_step = train_step,
    .last_loss = last_loss,
    .free_trainer = free_trainer,
    .new_decoder = new_decoder,
    .prefill = prefill,
    .decode = decode,
    .cache_error = cache_error,
    .free_decoder = free_decoder,
};
