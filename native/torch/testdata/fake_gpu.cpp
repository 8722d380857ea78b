// Runs device.hpp against a stand-in for a GPU, behind c10's real interfaces.
// Work only joins a queue, and an event has no time until someone has waited for it.
#include "../shim/device.hpp"

#include <cstdio>

namespace {

double queued_ms = 0;
double finished_ms = -1;

struct Stamp {
  bool timed;
  double ms;
};

class FakeGpu final : public c10::impl::DeviceGuardImplInterface {
public:
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::Device exchangeDevice(c10::Device device) const override { return device; }
  c10::Device getDevice() const override { return {type(), 1}; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::Stream getStream(c10::Device device) const override { return c10::Stream(c10::Stream::DEFAULT, device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  c10::DeviceIndex deviceCount() const noexcept override { return 2; }

  void record(void **event, const c10::Stream &, c10::DeviceIndex, c10::EventFlag flag) const override {
    if (*event == nullptr) {
      *event = new Stamp{flag == c10::EventFlag::BACKEND_DEFAULT, 0};
    }
    stamp(*event).ms = queued_ms;
  }
  void destroyEvent(void *event, c10::DeviceIndex) const noexcept override { delete &stamp(event); }
  bool queryEvent(void *event) const override { return stamp(event).ms <= finished_ms; }
  void synchronizeEvent(void *event) const override { finished_ms = std::max(finished_ms, stamp(event).ms); }
  void synchronizeStream(const c10::Stream &) const override {
    finished_ms = queued_ms;
    std::puts("stream drained");
  }
  double elapsedTime(void *start, void *end, c10::DeviceIndex) const override {
    TORCH_CHECK(stamp(start).timed && stamp(end).timed, "the events keep no time");
    TORCH_CHECK(queryEvent(end), "the device has not reached the event");
    return stamp(end).ms - stamp(start).ms;
  }

private:
  static Stamp &stamp(void *event) { return *static_cast<Stamp *>(event); }
};

} // namespace

extern "C" {
int cuDeviceGet(int *handle, int index) {
  *handle = 10 + index;
  return index < 2 ? 0 : 101;
}
int cuDeviceGetName(char *name, int room, int handle) {
  std::snprintf(name, room, "card %d", handle);
  return 0;
}
int cuDeviceTotalMem_v2(size_t *bytes, int handle) {
  *bytes = static_cast<size_t>(handle) << 30;
  return 0;
}
}

int main() {
  const FakeGpu gpu;
  const c10::impl::DeviceGuardImplRegistrar registration(c10::kCUDA, &gpu);
  gatehouse::Timeline timeline({c10::kCUDA, 1}, 2);
  for (const double phase_ms : {250, 4}) {
    queued_ms += 1000; // earlier work, which must not count
    timeline.start();
    queued_ms += phase_ms;
    timeline.end_phase();
    queued_ms += 2 * phase_ms;
    timeline.end_phase();
    const double first = timeline.seconds(0);
    std::printf("%g s, then %g s\n", first, timeline.seconds(1));
  }
  for (const c10::DeviceIndex index : {1, 2}) {
    const gatehouse::Card card = gatehouse::describe_card({c10::kCUDA, index});
    std::printf("'%s' of %zu GiB\n", card.name.c_str(), card.bytes >> 30);
  }
}
