// These tests check that the simulator fails where a GPU might. Each runs a faulty kernel beside a correct
// one.
#include <cuda_runtime_api.h>

#include <numeric>

#include "kernels/brain/classify.h"
#include "kernels/core/cuda_check.h"
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/image/intensity.h"
#include "kernels/image/mask.h"
#include "kernels/image/smooth.h"
#include "tests/simulator/tests/planted.h"
#include "tests/simulator/tests/support.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

struct OneGpu : FreshSimulator {
  std::unique_ptr<Executor> gpu = first_gpu();
  const Stream& stream = *gpu->stream();
  Volume<int> numbers = counting(planted::kThreads);
  Volume<int> out{*gpu, planted::kThreads};

  [[nodiscard]] Volume<int> counting(int count) const {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return Volume<int>::upload(*gpu, values);
  }
  /// Waits for the work so far, which must fault, and makes the GPU usable again.
  void expect_fault(const std::string& cause) const {
    CHECK_ERROR(gpu->wait(), cause);
    simulator::clear_faults();
  }
};

/// Launches each of gpuseg's ordinary kernels that has a barrier, on grids large enough that a block takes
/// several tiles.
void run_kernels_with_barriers(Executor& executor) {
  const Int3 size{37, 27, 6};
  const Volume<u8> image = upload(executor, noisy_ball(size, 20));
  const Int3 rod{3, 3, 16 * (5 * executor.stream()->multiprocessors + 2)};
  gfrls(upload(executor, noisy_ball(rod, 20)), upload_mask(executor, random_mask(rod, 0.5F, 1)), {25, 1, 1});
  gfrls(image, upload_mask(executor, inset_cuboid(size)), {25, 1, 1});
  smooth(to_intensities(executor, {image.data(), size, {VoxelType::kU8}}, Box::whole(size), {0, 255}),
         all_axes(1.0F));
  const Volume<u8> normalised = upload(executor, layered_ball({9, 8, 7}, 10));
  Volume<u8> entropies(executor, normalised.size() * Int3{1, 1, kClusters});
  spatial_entropy(executor, {normalised.view(), {48, 128, 192}, entropies.data()});
  const Int3 column{kWordBits, 3, 4 * (3 * executor.stream()->multiprocessors + 2)};
  Volume<u8> plane = upload(executor, Bytes(column.x, column.y, column.z, 1));
  const Perceptron perceptron{1, std::vector(Perceptron::layer(Perceptron::kLayers, 1).start, 1.0F)};
  const Mask ends = box_mask(executor, column, {{1, 1, 1}, {2, 2, 3}}) |
                    box_mask(executor, column, {{1, 1, column.z - 8}, {2, 2, column.z - 1}});
  classify(executor, perceptron,
           {ends.view(), std::array{Input{plane.data(), {1, 0, 0}}}, std::array<u8, 2>{1, 2},
            Volume<u8>(executor, column).data(), nullptr});
  executor.wait();
}

TEST_SUITE("simulator") {
  TEST_CASE_FIXTURE(OneGpu, "a missing barrier is found in any order of the warps") {
    planted::reverse(stream, numbers.data(), true);
    CHECK(numbers.download()[1] == planted::kThreads - 2);
    for (const auto order : {simulator::Order::kForwards, simulator::Order::kBackwards}) {
      settings.order = order;
      planted::reverse(stream, numbers.data(), false);
      expect_fault("shared memory");
    }
  }

  TEST_CASE_FIXTURE(OneGpu, "races in shared memory are found, within a warp too") {
    planted::count(stream, out.data(), planted::kThreads, true);
    CHECK(out.download(0, 1)[0] == planted::kThreads);
    for (const int threads : {2, planted::kThreads}) {
      planted::count(stream, out.data(), threads, false);
      expect_fault("a race in shared memory");
    }
    planted::swap_neighbours(stream, numbers.data(), true);
    CHECK(numbers.download()[6] == 7);
    planted::swap_neighbours(stream, numbers.data(), false);
    expect_fault("a race in shared memory");
  }

  TEST_CASE_FIXTURE(OneGpu, "removing any one barrier from any of gpuseg's kernels is found") {
    run_kernels_with_barriers(*gpu);
    std::set<std::string> barriers = counts.barriers;
    // A cooperative kernel's barriers also order global memory, and CUB's are not ours to justify.
    std::erase_if(barriers, [](const std::string& name) {
      return mentions(name, "cooperative_kernel") || mentions(name, "cub::");
    });
    CHECK(barriers.size() >= 12);
    for (const std::string& barrier : barriers) {
      INFO(barrier);
      settings.removed_barrier = barrier;
      CHECK_ERROR(run_kernels_with_barriers(*first_gpu()), "a race in shared memory");
      simulator::clear_faults();
    }
  }

  TEST_CASE_FIXTURE(OneGpu, "an access outside an allocation is found, even by one number") {
    planted::copy(stream, numbers.data(), out.data(), 2, planted::kThreads / 2);
    CHECK(out.download() == numbers.download());
    planted::copy(stream, numbers.data() + 1, out.data(), 1, planted::kThreads);
    expect_fault("4 bytes at offset 256 are outside an allocation of 256");
    planted::copy(stream, numbers.data(), out.data() - 1, 1, 1);
    expect_fault("at offset -4 are outside");
    planted::read_shared(stream, out.data(), 4);
    expect_fault("outside a shared array");
    const int* freed = counting(1).data();
    planted::copy(stream, freed, out.data(), 1, 1);
    expect_fault("freed memory");
  }

  TEST_CASE_FIXTURE(OneGpu, "a read of unwritten memory is found") {
    planted::read_shared(stream, out.data(), 0);
    planted::copy(stream, out.data(), numbers.data(), 1, 1);
    CHECK(numbers.download()[0] == 7);
    planted::copy(stream, out.data(), numbers.data(), 1, 2);
    expect_fault("unwritten memory, at offset 4");
    CHECK_ERROR(static_cast<void>(out.download()), "unwritten memory");
    simulator::clear_faults();
    planted::read_shared(stream, out.data(), 1);
    expect_fault("unwritten shared memory");
  }

  TEST_CASE_FIXTURE(OneGpu, "a stream that does not wait for another is found") {
    settings.order = simulator::Order::kForwards;
    cudaEvent_t copied = nullptr;
    cudaEventCreateWithFlags(&copied, cudaEventDisableTiming);
    for (const bool waits : {true, false}) {
      const std::unique_ptr<Executor> other = first_gpu();
      Volume<int> between(*gpu, planted::kThreads);
      planted::copy(stream, numbers.data(), between.data(), 1, planted::kThreads);
      cudaEventRecord(copied, stream.handle);
      if (waits) cudaStreamWaitEvent(other->stream()->handle, copied);
      planted::copy(*other->stream(), between.data(), out.data(), 1, planted::kThreads);
      CHECK_ERROR(other->wait(), waits ? "no error" : "unwritten memory");
    }
    cudaEventDestroy(copied);
  }

  TEST_CASE_FIXTURE(OneGpu, "a host that does not wait for a download reads poison") {
    void* pinned = nullptr;
    cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocDefault);
    cudaMemcpyAsync(pinned, numbers.data() + 5, sizeof(int), cudaMemcpyDeviceToHost, stream.handle);
    CHECK(*static_cast<int*>(pinned) == -1);
    gpu->wait();
    CHECK(*static_cast<int*>(pinned) == 5);
    cudaFreeHost(pinned);
  }

  TEST_CASE_FIXTURE(OneGpu, "a host pointer on the device is found, and so is another GPU's") {
    const int on_host = 0;
    planted::copy(stream, &on_host, out.data(), 1, 1);
    expect_fault("a host pointer");
    settings.devices = 2;
    gpu->wait();
    const std::unique_ptr<Executor> second = make_cuda_executor(1, 1);
    planted::copy(*second->stream(), numbers.data(), out.data(), 1, 1);
    CHECK_ERROR(second->wait(), "another device's memory");
  }

  TEST_CASE_FIXTURE(OneGpu, "a misaligned wide load is found") {
    planted::copy_wide(stream, numbers.data() + 4, out.data());
    CHECK(out.download(0, 4) == std::vector{4, 5, 6, 7});
    planted::copy_wide(stream, numbers.data() + 2, out.data());
    expect_fault("a misaligned access of 16 bytes");
  }

  TEST_CASE_FIXTURE(OneGpu, "a division by zero is found, and the GPU stays faulted") {
    planted::divide(stream, numbers.data() + 9, -2);
    CHECK(numbers.download()[9] == -4);
    planted::divide(stream, numbers.data(), 0);
    CHECK_ERROR(gpu->wait(), "division by zero");
    CHECK_THROWS_AS(first_gpu(), GpuFault);
  }

  TEST_CASE_FIXTURE(OneGpu, "threads that part ways at a barrier or a vote are found") {
    planted::part_ways(stream, numbers.data(), 0, false);
    CHECK(numbers.download()[0] == 2);
    planted::part_ways(stream, numbers.data(), 40, false);
    expect_fault("different barriers");
    planted::part_ways(stream, numbers.data(), 40, true);
    expect_fault("wait for others that never come");
  }

  TEST_CASE_FIXTURE(OneGpu, "launches beyond a GPU's limits are refused") {
    CHECK_ERROR(planted::copy(stream, numbers.data(), out.data(), 0, 1), "launch configuration");
    CHECK_ERROR(planted::copy(stream, numbers.data(), out.data(), 1, 1025), "launch configuration");
    CHECK_ERROR(planted::copy(stream, numbers.data(), out.data(), 1U << 31, 1), "launch configuration");
  }

  TEST_CASE_FIXTURE(OneGpu, "lanes meet again after a loop") {
    planted::diverge_and_meet(stream, numbers.data());
    CHECK(numbers.download(0, 32) == std::vector(32, -1));
  }

  TEST_CASE_FIXTURE(OneGpu, "the blocks of a cooperative launch meet at a barrier, if they all fit the GPU") {
    constexpr int kBlocks = 5;
    for (const auto order : {simulator::Order::kForwards, simulator::Order::kBackwards}) {
      settings.order = order;
      Volume<int> passed(*gpu, 2 * kBlocks);
      planted::pass_on(stream, passed.data(), kBlocks, true);
      CHECK(passed.download() == std::vector{0, 1, 2, 3, 4, 1, 2, 3, 4, 0});
      planted::pass_on(stream, Volume<int>(*gpu, 2 * kBlocks).data(), kBlocks, false);
      expect_fault("unwritten memory");
    }
    CHECK_ERROR(planted::pass_on(stream, out.data(), 100'000, true),
                std::to_string(cudaErrorCooperativeLaunchTooLarge));
  }

  TEST_CASE_FIXTURE(OneGpu, "a cooperative program takes as many blocks as fit the GPU, and no more") {
    const Int3 size{256, 64, 32};  // This grid has work for 256 blocks, which is two on a multiprocessor.
    const Volume<u8> scan = upload(*gpu, make_grid<u8>(size, [](Int3 p) { return 10 + p.x % 100; }));
    const auto instructions_with = [&](int resident_threads) {
      settings.resident_threads = resident_threads;
      counts = {};
      const IntensityScale range = *robust_range(*gpu, {scan.data(), size, {VoxelType::kU8}});
      CHECK(range.low == 10);
      CHECK(range.high == 109);
      return counts.warp_instructions;
    };
    // Every block clears a histogram of its own, so more blocks take more instructions.
    CHECK(instructions_with(512) < instructions_with(1024));
  }

  TEST_CASE_FIXTURE(OneGpu, "reductions and histograms use CUB, and neither wait nor leak") {
    const Int3 size{64, 40, 30};
    const Volume<u16> intensities = upload(*gpu, make_grid<u16>(size, [](Int3 p) { return 1 + p.x; }));
    const Mask all = ~Mask::none(*gpu, size);
    gpu->wait();
    const std::size_t held = simulator::bytes_in_use();
    counts = {};
    {
      const Pending<MaskMeasures> measures = measure(all);
      const PendingHistogram histogram = intensity_histogram(intensities, all);
      CHECK(counts.waits == 0);
      CHECK((*histogram).total() == measures->voxels);
      CHECK(counts.waits == 1);
    }
    gpu->wait();
    CHECK(simulator::bytes_in_use() == held);
    for (const char* wanted : {"DeviceReduce", "DeviceHistogram", "DeviceScan"}) {
      const auto is_wanted = [&](const auto& kernel) { return mentions(kernel.first, wanted); };
      CHECK_MESSAGE(std::ranges::any_of(counts.kernels, is_wanted), std::string(wanted));
    }
  }

  TEST_CASE_FIXTURE(OneGpu, "the counts are those of the work") {
    const Volume<int> wide = counting(8 * planted::kThreads);
    gpu->wait();
    counts = {};
    planted::copy(stream, wide.data(), out.data(), 1, 32);
    gpu->wait();
    const std::int64_t of_one_warp = counts.warp_instructions;
    CHECK(counts.sector_bytes == 2 * 128);
    // Each number that is read lies in a sector of its own.
    planted::copy(stream, wide.data(), out.data(), 1, 64, 8);
    CHECK(out.download(0, 3) == std::vector{0, 8, 16});
    gpu->wait();
    CHECK(counts.sector_bytes == 2 * 128 + 64 * 32 + 256);
    CHECK(counts.warp_instructions == 3 * of_one_warp);
    CHECK(counts.launches == 2);
    CHECK(counts.waits == 2);
    CHECK(counts.downloaded_bytes == 12);
    REQUIRE(counts.kernels.size() == 1);
    CHECK(counts.kernels.begin()->second.sector_bytes == counts.sector_bytes);
  }
}

}  // namespace
}  // namespace gpuseg::test
