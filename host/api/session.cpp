#include "host/api/session.h"

#include "host/device/cpu_executor.h"
#include "kernels/core/cuda_error.h"

namespace gpuseg::api {
namespace {

/// Passes each call on, after looking at the stop token. Every operation allocates or runs a loop, so a stop
/// takes effect within one operation.
class StoppableExecutor final : public Executor {
 public:
  StoppableExecutor(Executor& inner, std::stop_token stop) : inner_(&inner), stop_(std::move(stop)) {}

  [[nodiscard]] const Stream* stream() const override { return inner_->stream(); }
  void* allocate(std::size_t bytes) override { return unless_stopped().allocate(bytes); }
  void release(void* memory) noexcept override { inner_->release(memory); }
  void fill(void* memory, u8 value, std::size_t bytes) override { inner_->fill(memory, value, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { inner_->copy(to, from, bytes); }
  void write(void* memory, std::size_t bytes, const std::function<void(void*)>& producer) override {
    inner_->write(memory, bytes, producer);
  }
  void read(const void* memory, std::size_t bytes,
            const std::function<void(const void*)>& consumer) override {
    unless_stopped().read(memory, bytes, consumer);
  }
  void wait() override { inner_->wait(); }
  void parallel_for(i64 count, const std::function<void(i64, i64)>& body) override {
    unless_stopped().parallel_for(count, [&](i64 begin, i64 end) {
      throw_if_stopped(stop_);
      body(begin, end);
    });
  }

 private:
  Executor& unless_stopped() {
    throw_if_stopped(stop_);
    return *inner_;
  }

  Executor* inner_;
  std::stop_token stop_;
};

}  // namespace

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled("stopped on request");
}

void report_progress(const Session& session, const Progress& progress) {
  throw_if_stopped(session.stop);
  if (session.progress) session.progress(progress);
}

int threads_of(const Session& session) {
  require_range("threads", session.threads, 0, kMaxThreads);
  return session.threads > 0 ? session.threads : available_threads();
}

std::vector<Device> devices_of(const Session& session, std::size_t max_gpus) {
  const std::optional<DeviceRequest> request = DeviceRequest::parse(session.device);
  if (!request)
    throw SettingError("device",
                       fmt::format("expected auto, cpu, cuda or cuda:0,2, not '{}'", session.device));
  const auto [devices, problem] = choose_devices(*request, threads_of(session), max_gpus);
  for (const Device& device : devices) {
    if (session.notice)
      session.notice(
          fmt::format("Running on {}{}", device.describe(), problem.empty() ? "" : ": " + problem));
  }
  return devices;
}

void run_in(const Session& session, const std::function<void(Executor&, const Device&)>& work) {
  const Device chosen = devices_of(session, 1).front();
  Processor(chosen).run([&](Executor& executor, const Device& device) {
    if (chosen.gpu && !device.gpu && session.gpu_failed)
      session.gpu_failed("Starting again on " + device.describe());
    StoppableExecutor stoppable(executor, session.stop);
    work(stoppable, device);
  });
}

void rethrow_typed() try {
  throw;  // the caller's exception, to be sorted by type
} catch (const Error&) {
  throw;
} catch (const std::bad_alloc&) {
  throw OutOfMemory(kNotEnoughMemory);
} catch (const CudaError& error) {
  throw DeviceError(error.what());
} catch (const std::runtime_error& error) {
  throw Error(error.what());  // the system refused something, such as a thread or a file's removal
}

}  // namespace gpuseg::api
