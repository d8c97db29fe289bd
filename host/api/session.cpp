#include "host/api/session.h"

#include "host/core/error.h"
#include "host/device/cpu_executor.h"

namespace gpuseg::api {
namespace {

/// Every operation allocates or runs a loop, so these are checks enough.
class StoppableExecutor final : public Executor {
 public:
  StoppableExecutor(Executor& inner, std::stop_token stop) : inner_(&inner), stop_(std::move(stop)) {}

  [[nodiscard]] const Stream* stream() const override { return inner_->stream(); }
  void* allocate(std::size_t bytes) override { return going().allocate(bytes); }
  void release(void* memory) noexcept override { inner_->release(memory); }
  void fill(void* memory, u8 value, std::size_t bytes) override { inner_->fill(memory, value, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { inner_->copy(to, from, bytes); }
  void write(void* memory, std::size_t bytes, const std::function<void(void*)>& producer) override {
    inner_->write(memory, bytes, producer);
  }
  void read(const void* memory, std::size_t bytes,
            const std::function<void(const void*)>& consumer) override {
    going().read(memory, bytes, consumer);
  }
  void wait() override { inner_->wait(); }
  void parallel_for(i64 count, const std::function<void(i64, i64)>& body) override {
    going().parallel_for(count, [&](i64 begin, i64 end) {
      throw_if_stopped(stop_);
      body(begin, end);
    });
  }

 private:
  Executor& going() {
    throw_if_stopped(stop_);
    return *inner_;
  }

  Executor* inner_;
  std::stop_token stop_;
};

}  // namespace

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw std::runtime_error("stopped on request");
}

Device device_of(const Session& session) {
  const std::optional<DeviceRequest> request = DeviceRequest::parse(session.device);
  if (!request) throw input_error("device: expected auto, cpu, cuda or cuda:N, not '{}'", session.device);
  if (session.threads < 0 || session.threads > kMaxThreads)
    throw input_error("threads: expected up to {}, not {}", kMaxThreads, session.threads);
  return choose_devices(*request, session.threads > 0 ? session.threads : available_threads(), 1)
      .devices.front();
}

void run_in(const Session& session, const std::function<void(Executor&, const std::string&)>& work) {
  Processor(device_of(session)).run([&](Executor& executor, const Device& device) {
    StoppableExecutor stoppable(executor, session.stop);
    work(stoppable, device.describe());
  });
}

}  // namespace gpuseg::api
