// Waiting for, timing and naming a device, without any vendor's headers.
#pragma once

#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <string>
#include <vector>

namespace gatehouse {

inline c10::Stream stream_of(c10::Device device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

inline void synchronize(c10::Device device) { stream_of(device).synchronize(); }

using HostClock = std::chrono::steady_clock;

inline double seconds_between(HostClock::time_point start, HostClock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

// Times the phases of a piece of work. A GPU stamps events as it reaches them,
// so no phase has to wait for the one before. The CPU has no queue and no events.
class Timeline {
public:
  Timeline(c10::Device device, size_t phases) : stream_(stream_of(device)), times_(phases + 1) {
    while (!device.is_cpu() && events_.size() < times_.size()) {
      // BACKEND_DEFAULT events keep time. The first record creates one, which must not be timed.
      events_.emplace_back(device.type(), c10::EventFlag::BACKEND_DEFAULT).record(stream_);
    }
  }

  void start() {
    stream_.synchronize();
    marks_ = 0;
    end_phase();
  }

  void end_phase() {
    if (events_.empty()) {
      times_.at(marks_++) = HostClock::now();
    } else {
      events_.at(marks_++).record(stream_);
    }
  }

  // Waits until the device has finished the phase.
  double seconds(size_t phase) const {
    if (events_.empty()) {
      return seconds_between(times_.at(phase), times_.at(phase + 1));
    }
    events_.at(phase + 1).synchronize();
    return events_[phase].elapsedTime(events_[phase + 1]) / 1e3; // from milliseconds
  }

private:
  c10::Stream stream_;
  std::vector<HostClock::time_point> times_;
  std::vector<c10::Event> events_;
  size_t marks_ = 0;
};

// What the driver says of a GPU. Both fields are empty if it does not say.
struct Card {
  std::string name;
  size_t bytes = 0;
};

// c10 does not name a card, so this asks the driver that PyTorch has loaded.
// NVIDIA's and AMD's functions differ only in their names.
inline Card describe_card(c10::Device device) {
  struct Driver {
    void *library;
    const char *get, *name, *bytes;
  };
  const std::array<Driver, 2> drivers = {{
      {RTLD_DEFAULT, "hipDeviceGet", "hipDeviceGetName", "hipDeviceTotalMem"},
      {dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuDeviceGet", "cuDeviceGetName", "cuDeviceTotalMem_v2"},
  }};
  for (const Driver &driver : drivers) {
    const auto get = reinterpret_cast<int (*)(int *, int)>(dlsym(driver.library, driver.get));
    const auto get_name = reinterpret_cast<int (*)(char *, int, int)>(dlsym(driver.library, driver.name));
    const auto get_bytes = reinterpret_cast<int (*)(size_t *, int)>(dlsym(driver.library, driver.bytes));
    std::array<char, 256> name{};
    size_t bytes = 0;
    int handle = 0;
    if (get != nullptr && get_name != nullptr && get_bytes != nullptr && get(&handle, device.index()) == 0 &&
        get_name(name.data(), name.size() - 1, handle) == 0 && get_bytes(&bytes, handle) == 0) {
      return {name.data(), bytes};
    }
  }
  return {};
}

} // namespace gatehouse
