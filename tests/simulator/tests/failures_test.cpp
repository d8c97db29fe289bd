// These tests run gpuseg on GPUs that are busy, full or faulty, which only a simulator can provide on demand.
#include <cuda_runtime_api.h>

#include <fstream>
#include <future>
#include <thread>

#include "gpuseg/gpuseg.h"
#include "host/device/gpu_pool.h"
#include "kernels/core/cuda_error.h"
#include "kernels/image/intensity.h"
#include "tests/simulator/runtime/state.h"
#include "tests/simulator/tests/planted.h"
#include "tests/simulator/tests/support.h"
#include "tests/support/small_study.h"

namespace gpuseg::test {
namespace {

const DeviceRequest kCuda{DeviceRequest::Kind::kCuda, {}};

/// CUB refuses any GPU beyond the number that it first counted, but these tests add GPUs as they go. So CUB
/// is shown the largest machine before any test starts.
[[maybe_unused]] const int kDevicesInCub = [] {
  const FreshSimulator fresh;
  fresh.settings.devices = simulator::kMaxDevices;
  return planted::count_devices_in_cub();
}();

i64 count_on(const Outcomes& outcomes, const std::string& device) {
  return std::ranges::count_if(outcomes.devices,
                               [&](const std::string& used) { return mentions(used, device); });
}

void check_no_gpu_is_taken(const std::string& cause, bool cuda_fails = true) {
  const auto [devices, problem] = choose_devices({}, 1);
  REQUIRE(devices.size() == 1);
  CHECK_FALSE(devices[0].gpu);
  CHECK_MESSAGE(mentions(devices[0].describe() + problem, cause), cause);
  CHECK_ERROR(choose_devices(kCuda, 1), cuda_fails ? cause : "no error");
}

void call_library(const std::string& device) {
  const std::vector<u8> voxels(16, 9);
  CHECK(run_pcnn({voxels.data(), "uint8", {4, 4, 1}}, {}, {device}).size() == voxels.size());
}

/// Returns how many bytes this process has read from files.
i64 bytes_read() {
  std::string name;
  i64 bytes = 0;
  std::ifstream("/proc/self/io") >> name >> bytes;
  return bytes;
}

/// This job holds its GPU's stream until the process has read so many bytes, and then refuses its scan.
class HoldingJob final : public ToothJob {
 public:
  explicit HoldingJob(i64 bytes) : bytes_(bytes) {}

  mutable std::atomic<bool> all_were_read = true;
  mutable std::map<int, int> scans_on_gpu;
  mutable std::set<const void*> streams;

 private:
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& /*scan*/) const override { return 0; }
  [[nodiscard]] HostStage label(const Task& task, StageTimes& /*times*/) const override {
    // The limit makes a batch that reads too few scans fail the test instead of hanging it.
    constexpr int kMaxTries = 300;
    for (int tries = 0; bytes_read() < bytes_ && all_were_read; all_were_read = ++tries < kMaxTries)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const std::lock_guard lock(mutex_);
    ++scans_on_gpu[task.executor.stream()->device];
    streams.insert(task.executor.stream());
    return [](Executor& /*threads*/) -> JobResult { throw input_error("is not labelled"); };
  }

  i64 bytes_;
  mutable std::mutex mutex_;
};

TEST_SUITE("failures") {
  TEST_CASE_FIXTURE(FreshSimulator,
                    "without a GPU that can take work, auto takes the CPU, and cuda is an error") {
    SUBCASE("no driver") {
      settings.devices = 0;
      check_no_gpu_is_taken("driver");
    }
    SUBCASE("in exclusive mode") {
      settings.busy_devices = {0};
      check_no_gpu_is_taken("busy");
    }
    SUBCASE("full") {
      settings.foreign_bytes = settings.memory_bytes - 1000;
      check_no_gpu_is_taken("memory is full", false);
    }
    SUBCASE("of another generation") {
      settings.devices_without_code = {0};
      check_no_gpu_is_taken("no kernel image");
    }
    SUBCASE("with a driver that is older than the PTX") {
      settings.driver_is_too_old = true;
      check_no_gpu_is_taken("only PTX for it, which needs an NVIDIA driver for CUDA 1");
    }
    SUBCASE("without cooperative launches") {
      settings.uncooperative_devices = {0};
      check_no_gpu_is_taken("cannot launch cooperative kernels");
    }
    SUBCASE("with no room for a block of a cooperative kernel") {
      settings.resident_threads = 256;
      check_no_gpu_is_taken("cannot launch cooperative kernels");
    }
  }

  TEST_CASE("the same work always gets the same kind of device") {
    for (int call = 0; call < 100; ++call) {
      REQUIRE_FALSE(is_worth_a_gpu(Workload::of_scans(1, 1 << 20), 4));
      REQUIRE(is_worth_a_gpu(Workload::of_scans(50, 50 << 20), 4));
    }
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a busy GPU is left out, and the others are taken") {
    settings.devices = 3;
    settings.busy_devices = {0};
    const auto [devices, problem] = choose_devices({}, 1);
    CHECK(devices.size() == 2);
    CHECK(mentions(problem, "cuda:0 cannot be used"));
    CHECK(choose_devices({DeviceRequest::Kind::kCuda, {0, 2}}, 1).devices.at(0).gpu->index == 2);
    CHECK_ERROR(choose_devices({DeviceRequest::Kind::kCuda, {3}}, 1), "number 3");
    call_library("cuda");
    CHECK(counts.uploaded_bytes > 0);
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a call leaves the current device and the default pool alone") {
    settings.devices = 6;
    const auto on_new_thread = [](const auto& work) { std::async(std::launch::async, work).get(); };
    on_new_thread([] {
      cudaSetDevice(3);
      call_library("cuda:4");
      CHECK(simulator::current_context() == 3);
    });
    simulator::runtime().devices[0].has_context = false;
    on_new_thread([] {
      call_library("cuda:4");
      CHECK_FALSE(simulator::current_context());
    });
    CHECK_FALSE(simulator::runtime().devices[0].has_context);
    CHECK_FALSE(simulator::runtime().devices[5].has_context);
    cudaMemPool_t pool = nullptr;
    u64 threshold = 1;
    cudaDeviceGetDefaultMemPool(&pool, 4);
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
    CHECK(threshold == 0);
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a second call finds the first one's executor") {
    call_library("cuda");
    const std::vector<cudaStream_t> streams = simulator::runtime().streams;
    CHECK(streams.size() == 1);
    call_library("cuda");
    CHECK(simulator::runtime().streams == streams);
  }

  TEST_CASE_FIXTURE(FreshSimulator,
                    "four GPUs all get work, and more scans are read than they have streams") {
    settings.devices = 4;
    constexpr int kStreams = 4 * GpuPool::kStreamsPerGpu;
    constexpr int kThreads = 4;
    const Scratch scratch;
    Share share{.scans = {}, .folder = scratch / "out"};
    const Geometry geometry = Geometry::upright(all_axes(128), {1, 1, 1});
    for (int i = 0; i < kStreams + kThreads; ++i) {
      share.scans.push_back(scratch / (std::to_string(i) + ".raw"));
      write_file(share.scans.back(), std::string(voxel_count(geometry.size), 'x'));
    }
    share.raw = RawLayout{{128, 128, 128}, "uint8"};
    const HoldingJob job(bytes_read() + std::ssize(share.scans) * voxel_count(geometry.size));
    run_batch(job, share, [&](const auto&...) { return choose_devices(kCuda, kThreads).devices; });
    CHECK(job.all_were_read);
    CHECK(job.scans_on_gpu.size() == 4);
    CHECK(job.streams.size() <= kStreams);
  }

  TEST_CASE_FIXTURE(FreshSimulator,
                    "a tooth is measured and drawn as on the CPU, even if its GPU fails at that") {
    const SmallStudy study(1);
    const auto pictures = [&](const std::vector<Device>& devices) {
      study.check(study.run(devices));
      return read_whole_file(study.share.folder / "0_slices.jpg") +
             read_whole_file(study.share.folder / "0_report.js");
    };
    const auto has_run = [&](const char* name) {
      return std::ranges::any_of(counts.kernels,
                                 [&](const auto& kernel) { return mentions(kernel.first, name); });
    };
    const std::string expected = pictures({{std::nullopt, 1}});
    CHECK((pictures(choose_devices(kCuda, 1).devices) == expected));
    CHECK((has_run("DepthOfShare") && has_run("LabelAtlas")));
    constexpr int kLaunchesOfDepths = 20;
    settings.refused_launch = std::exchange(counts, {}).launches - kLaunchesOfDepths;
    CHECK((pictures(choose_devices(kCuda, 1).devices) == expected));
    CHECK((has_run("SpreadFaces") && !has_run("ShareOfTooth")));
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a GPU is lent no more scans than its memory holds") {
    settings.memory_bytes = 1 << 30;
    GpuPool pool(choose_devices(kCuda, 1).devices, nullptr);
    std::atomic<int> inside = 0, most = 0;
    std::vector<std::future<void>> workers(6);
    for (std::future<void>& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        pool.attempt(600 << 20, 1, [&](Executor&, const Device&) {
          most = max(most.load(), ++inside);
          std::this_thread::sleep_for(std::chrono::milliseconds(5));
          --inside;
        });
      });
    }
    workers.clear();
    CHECK(most == 1);
  }

  TEST_CASE_FIXTURE(FreshSimulator,
                    "the host's time leaves out the kernels, and counts the host's own work") {
    const auto process_seconds = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
    const std::unique_ptr<Executor> gpu = first_gpu();
    const Mask all = ~Mask::none(*gpu, all_axes(128));
    const double host = simulator::host_seconds();
    const double start = process_seconds();
    while (process_seconds() < start + 0.3) static_cast<void>(*measure(all));
    const double launching = simulator::host_seconds() - host;
    CHECK(launching < 0.1 * (process_seconds() - start));
    for (const double end = process_seconds() + 0.05; process_seconds() < end;) {
    }
    CHECK(simulator::host_seconds() - host - launching >= 0.049);
  }

  TEST_CASE_FIXTURE(FreshSimulator, "memory is pinned a few times as transfers grow, and never again") {
    const auto transfer = [] {
      const std::unique_ptr<Executor> gpu = first_gpu();
      for (int mebibytes = 1; mebibytes <= 16; ++mebibytes) {
        const std::vector<u8> bytes(mebibytes << 20, mebibytes);
        CHECK(Volume<u8>::upload(*gpu, bytes).download().back() == mebibytes);
      }
    };
    transfer();
    CHECK(counts.pinned_allocations <= 3 * 5);  // Three buffers each grow through five powers of two.
    counts = {};
    transfer();
    CHECK(counts.pinned_allocations == 0);
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a GPU that runs out of memory gives the same labels and leaks nothing") {
    const SmallStudy study(1);
    const std::vector<Device> gpus = choose_devices({}, 2).devices;
    for (const std::size_t bytes_a_voxel : {1, 5, 9}) {
      settings.memory_bytes = bytes_a_voxel * study.expected[0].size();
      const Outcomes outcomes = study.run(gpus);
      study.check(outcomes);
      CHECK(count_on(outcomes, "ran out of memory") == 1);
      CHECK(simulator::bytes_in_use() == 0);
    }
  }

  TEST_CASE_FIXTURE(FreshSimulator,
                    "two GPUs share a study, through a failed allocation and a refused launch") {
    settings.devices = 2;
    const std::vector<Device> gpus = choose_devices({}, 2).devices;
    settings.failing_allocation = 100;
    settings.refused_launch = 200;
    const SmallStudy study(7);
    const Outcomes outcomes = study.run(gpus);
    study.check(outcomes);
    CHECK(count_on(outcomes, "cpu") == 2);
    CHECK(count_on(outcomes, "cuda:0") > 0);
    CHECK(count_on(outcomes, "cuda:1") > 0);
    CHECK(outcomes.stopped == 0);
    CHECK(simulator::bytes_in_use() == 0);
  }

  TEST_CASE_FIXTURE(FreshSimulator,
                    "a failure inside CUB or Thrust is a CudaError, and leaves the GPU usable") {
    const std::unique_ptr<Executor> gpu = first_gpu();
    const Int3 size{64, 40, 30};
    const Volume<u16> intensities = upload(*gpu, make_grid<u16>(size, [](Int3 p) { return 1 + p.x; }));
    const Mask all = ~Mask::none(*gpu, size);
    const auto count_twice = [&] {
      counts = {};
      return (*intensity_histogram(intensities)).total() + measure(all)->voxels;
    };
    count_twice();
    const simulator::Counts needed = counts;
    const std::size_t held = simulator::bytes_in_use();
    for (i64 launch = 1; launch <= needed.launches; ++launch) {
      INFO("launch " << launch);
      settings.refused_launch = launch;
      CHECK_THROWS_AS(count_twice(), CudaError);
      CHECK_NOTHROW(gpu->wait());
    }
    settings.refused_launch = 0;
    for (i64 allocation = 1; allocation <= needed.allocations; ++allocation) {
      INFO("allocation " << allocation);
      settings.failing_allocation = allocation;
      CHECK_THROWS_AS(count_twice(), GpuOutOfMemory);
    }
    settings.failing_allocation = 0;
    CHECK(count_twice() == 2 * voxel_count(size));
    CHECK(simulator::bytes_in_use() <= held);
  }

  TEST_CASE_FIXTURE(FreshSimulator, "a scan that faults its GPU finishes on the CPU, and the study goes on") {
    settings.devices = 2;
    SmallStudy study(9);
    study.share.scans.erase(study.share.scans.begin() + 3);  // Scans 0, 3 and 6 have the same size.
    study.share.scans.erase(study.share.scans.begin() + 5);
    settings.faulting_upload_bytes = study.expected[0].size() * sizeof(i16);
    const Outcomes outcomes = study.run(choose_devices(kCuda, 2).devices);
    study.check(outcomes);
    CHECK(outcomes.stopped == 1);
    CHECK(count_on(outcomes, "a planted fault") >= 1);
    CHECK(count_on(outcomes, "cuda:") >= 3);
    CHECK(choose_devices(kCuda, 2).devices.at(0).gpu);  // The other GPU never met that scan.
  }

  TEST_CASE_FIXTURE(FreshSimulator, "once the last GPU has faulted, studies and calls run on the CPU") {
    const SmallStudy study(6);
    settings.faulting_upload_bytes = study.expected[0].size() * sizeof(i16);
    for (int call = 0; call < 2; ++call) {
      const Outcomes outcomes = study.run(choose_devices(kCuda, 2).devices);
      study.check(outcomes);
      CHECK(count_on(outcomes, "a planted fault") >= (call == 0 ? 2 : 6));
    }
    CHECK(label_tooth(study.share.scans[1], {}, {"cuda"}).labels == study.expected[1]);
  }
}

}  // namespace
}  // namespace gpuseg::test
