// Spatial entropy on the CPU. Each vector lane handles the window of one voxel of a row.
#include "kernels/entropy/entropy.h"

#include <algorithm>

#include "kernels/core/loops.h"
#include "kernels/entropy/entropy_math.h"

namespace gpuseg {
namespace {

constexpr int kLanes = 16;
constexpr int kSpan = 256;  // voxels of a row at a time; a fixed pitch makes every load's offset a constant

/// Each place in the window has an aligned row of its own. Were they three shifts of one row, GCC would carry
/// values from one voxel to the next, and could then not vectorise.
struct Workspace {
  alignas(64) float rows[kWindowVoxels][kSpan];
  alignas(64) int steps[kClusters][kSpan];
};

/// Converts the windows of `count` voxels from `first` to floats.
void load_rows(View<const u8> image, Int3 first, int count, Workspace& work) {
  for (int i = 0; i < kWindowVoxels; ++i) {
    const Int3 p = first + window_step(i);
    float* row = work.rows[i];
    if (!within({0, p.y, p.z}, image.size)) {
      std::fill_n(row, count, 0.0F);
      continue;
    }
    const int begin = max(0, -p.x);
    const int end = min(count, image.size.x - p.x);
    row[0] = row[count - 1] = 0;
    std::copy_n(image.row(p.y, p.z) + p.x + begin, end - begin, row + begin);
  }
}

void entropy_of_span(const EntropyJob& job, Int3 first, int count, Workspace& work) {
  load_rows(job.image, first, count, work);
  const Float3 centres{job.centres[0], job.centres[1], job.centres[2]};
  const int padded = ceil_div(count, kLanes) * kLanes;
  GPUSEG_INDEPENDENT
  for (int x = 0; x < padded; ++x) {
    const Int3 steps = entropy::window_entropies([&](int i) { return work.rows[i][x]; }, centres);
    work.steps[0][x] = steps.x;
    work.steps[1][x] = steps.y;
    work.steps[2][x] = steps.z;
  }
  for (int c = 0; c < kClusters; ++c) {
    std::copy_n(work.steps[c], count,
                job.out + c * voxel_count(job.image.size) + offset_of(first, job.image.size));
  }
}

void entropy_on_cpu(Executor& executor, const EntropyJob& job) {
  const Int3 size = job.image.size;
  executor.fill(job.out, 0, kClusters * voxel_count(size));
  executor.parallel_for(cpu::row_count(size), [&](i64 begin, i64 end) {
    Workspace work{};
    cpu::visit_rows(size, begin, end, [&](int y, int z) {
      const u8* row = job.image.row(y, z);
      int stop = size.x;
      while (stop > 0 && row[stop - 1] == 0) --stop;
      int start = 0;
      while (start < stop && row[start] == 0) ++start;
      for (int x = start; x < stop; x += kSpan) entropy_of_span(job, {x, y, z}, min(kSpan, stop - x), work);
    });
  });
}

}  // namespace

void spatial_entropy(Executor& executor, const EntropyJob& job) {
  dispatch(
      executor, job.image.size, [&](const auto& stream) { cuda::spatial_entropy(stream, job); },
      [&] { entropy_on_cpu(executor, job); });
}

}  // namespace gpuseg
