#include "host/api/session.h"

#include <algorithm>
#include <future>

#include "kernels/core/cuda_error.h"

namespace gpuseg::api {
namespace {

/// This executor checks the stop token before it passes a call on. Every operation allocates or runs a loop,
/// so a stop takes effect within one operation.
class StoppableExecutor final : public Executor {
 public:
  StoppableExecutor(Executor& inner, std::stop_token stop) : inner_(&inner), stop_(std::move(stop)) {}

  [[nodiscard]] const Stream* stream() const override { return inner_->stream(); }
  Executor& host() override { return stream() == nullptr ? *this : inner_->host(); }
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
  std::shared_ptr<const Download> request(const void* memory, std::size_t bytes) override {
    return inner_->request(memory, bytes);
  }
  void wait() override { unless_stopped().wait(); }
  const void* constants(const std::shared_ptr<const void>& bytes, std::size_t count) override {
    return inner_->constants(bytes, count);
  }
  void trim() override { inner_->trim(); }
  [[nodiscard]] int thread_count() const override { return inner_->thread_count(); }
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

Work stoppable(const Session& session, const Work& work) {
  return [&](Executor& executor, const Device& device) {
    StoppableExecutor checking(executor, session.stop);
    work(checking, device);
  };
}

DeviceRequest request_of(const Session& session) {
  if (const std::optional<DeviceRequest> request = DeviceRequest::parse(session.device)) return *request;
  throw SettingError("device", fmt::format("expected auto, cpu, cuda or cuda:0,2, not '{}'", session.device));
}

}  // namespace

void report_progress(const Session& session, const Progress& progress) {
  throw_if_stopped(session.stop);
  if (session.progress) session.progress(progress);
}

std::vector<Device> devices_of(const Session& session, std::size_t max_gpus, const Workload& work,
                               const Meanwhile& meanwhile) {
  DeviceRequest request = request_of(session);
  const int threads = threads_of(session);
  const bool too_small = request.kind == DeviceRequest::Kind::kAuto && !is_worth_a_gpu(work, threads);
  if (too_small) request.kind = DeviceRequest::Kind::kCpu;
  const bool overlaps = meanwhile && request.kind != DeviceRequest::Kind::kCpu;
  auto choice = std::async(overlaps ? std::launch::async : std::launch::deferred, choose_devices, request,
                           threads, max_gpus);
  // A machine without a GPU driver answers within 5 ms, and then nothing is read ahead.
  const auto is_ready = [&](int ms) {
    return choice.wait_for(std::chrono::milliseconds(ms)) == std::future_status::ready;
  };
  if (overlaps && !is_ready(5)) meanwhile(std::bind_front(is_ready, 0));
  auto [devices, problem] = choice.get();
  if (too_small && work.core_seconds > 0) problem = "it is done before a GPU would have started";
  for (const Device& device : devices) {
    if (session.notice)
      session.notice(
          fmt::format("Running on {}{}", device.describe(), problem.empty() ? "" : ": " + problem));
  }
  return devices;
}

void run_on(const Device& chosen, const Session& session, const Work& work) {
  const std::optional<std::string> failure = borrow_processor(chosen)->attempt(stoppable(session, work));
  if (!failure) return;
  const Device cpu{std::nullopt, chosen.threads, *failure};
  if (session.gpu_failed) session.gpu_failed("Starting again on " + cpu.describe());
  Processor(cpu).run(stoppable(session, work));
}

void run_in(const Session& session, const Workload& workload, const Work& work) {
  run_on(devices_of(session, 1, workload).front(), session, work);
}

void run_beside_input(int gpu, const Session& session, const Work& work) {
  const DeviceRequest request = request_of(session);
  if (request.kind == DeviceRequest::Kind::kCpu ||
      (!request.gpus.empty() && std::ranges::count(request.gpus, gpu) == 0))
    throw SettingError("device",
                       fmt::format("the array is in the memory of cuda:{}, so the work must run there", gpu));
  borrow_processor({gpu_at(gpu), threads_of(session)})->run([&](Executor& executor, const Device& device) {
    stoppable(session, work)(executor, device);
    executor.wait();
  });
}

void rethrow_typed() try {
  throw;  // Rethrowing lets the handlers below sort the caller's exception by type.
} catch (const Error&) {
  throw;
} catch (const std::bad_alloc&) {
  throw OutOfMemory(kNotEnoughMemory);
} catch (const CudaError& error) {
  throw DeviceError(error.what());
} catch (const std::runtime_error& error) {
  throw Error(error.what());  // The system refused something, such as a thread or a file's removal.
}

}  // namespace gpuseg::api
