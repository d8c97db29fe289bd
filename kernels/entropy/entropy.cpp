// Spatial entropy on the CPU. Each vector lane handles the window of one voxel of a row.
#include "kernels/entropy/entropy.h"

#include <algorithm>

#include "kernels/core/loops.h"
#include "kernels/entropy/entropy_math.h"

namespace gpuseg {
namespace {

constexpr int kLanes = 16;
/// A row is processed in spans of this many voxels. The fixed length makes every load's offset a constant.
constexpr int kSpan = 256;

constexpr int kRows = 9;
constexpr int kFitNumbers = sizeof(entropy::Fit) / sizeof(float);

struct Workspace {
  /// These nine rows hold the span's 3×3×3 windows. Each starts one voxel before the span.
  alignas(64) float rows[kRows][kSpan + kLanes];
  alignas(64) float fits[kFitNumbers][kSpan];
  alignas(64) int steps[kClusters][kSpan];
  /// The window's three columns have these offsets. If they were constants, GCC would carry values from one
  /// voxel to the next, and could then not vectorise the loop.
  i64 shifts[3] = {0, 1, 2};
};

/// Reads one voxel's 3×3×3 window from the rows in the workspace.
struct WorkspaceWindow {
  const float* columns[3];
  i64 x;

  float operator()(int i) const { return columns[i % 3][i64{i / 3} * (kSpan + kLanes) + x]; }
  /// Returns the count, sum and sum of squares of the intensities above `bound`. Each intensity is added
  /// together with 2¹³, so that one float holds the sum in its low bits and the count in its high bits.
  [[nodiscard]] entropy::Moments moments_above(float bound, bool with_squares) const {
    constexpr float kOne = 1 << 13;
    // The sums are exact in any order, so each column has its own sum, which need not wait for the others.
    Float3 boths, by_column;
    GPUSEG_UNROLL
    for (int i = 0; i < kWindowVoxels; ++i) {
      const float intensity = (*this)(i);
      const float marked = intensity + kOne;
      boths[i % 3] = intensity > bound ? boths[i % 3] + marked : boths[i % 3];
      if (with_squares)
        by_column[i % 3] =
            intensity > bound ? fmaf(intensity, intensity, by_column[i % 3]) : by_column[i % 3];
    }
    const float both = boths.x + boths.y + boths.z;
    const float squares = by_column.x + by_column.y + by_column.z;
    const float count = floorf(both / kOne);
    return {count, fmaf(count, -kOne, both), squares};
  }
};

/// Copies the 3×3×3 windows of `count` voxels, starting at `first`, into the workspace as floats.
void load_rows(View<const u8> image, Int3 first, int count, Workspace& work) {
  const int begin = first.x == 0 ? 1 : 0;
  const int end = min(count + 2, image.size.x - first.x + 1);
  for (int i = 0; i < kRows; ++i) {
    const Int3 p = first + window_step(3 * i);
    float* row = work.rows[i];
    row[0] = row[count + 1] = 0;
    if (within({0, p.y, p.z}, image.size)) {
      std::copy_n(image.row(p.y, p.z) + p.x + begin, end - begin, row + begin);
    } else {
      std::fill_n(row, count + 2, 0.0F);
    }
  }
}

/// Computes the entropies of `count` voxels of a row. Clusters and entropies have separate loops, because in
/// a single loop GCC would keep the last comparisons of k-means for the densities, and run out of registers.
void entropy_of_span(const EntropyJob& job, Int3 first, int count, Workspace& work) {
  load_rows(job.image, first, count, work);
  const Float3 centres{job.centres[0], job.centres[1], job.centres[2]};
  const int padded = round_up(count, kLanes);
  WorkspaceWindow window{
      {work.rows[0] + work.shifts[0], work.rows[0] + work.shifts[1], work.rows[0] + work.shifts[2]}, 0};
  auto& f = work.fits;
  GPUSEG_INDEPENDENT
  for (i64 x = 0; x < padded; ++x) {
    window.x = x;
    entropy::Fit fit = entropy::fit_clusters(window, centres);
    f[0][x] = fit.bounds.low;
    f[1][x] = fit.bounds.high;
    f[2][x] = fit.means.x;
    f[3][x] = fit.means.y;
    f[4][x] = fit.means.z;
    f[5][x] = fit.scales.x;
    f[6][x] = fit.scales.y;
    f[7][x] = fit.scales.z;
  }
  GPUSEG_INDEPENDENT
  for (i64 x = 0; x < padded; ++x) {
    window.x = x;
    const Int3 steps = entropy::window_entropies(
        window, {{f[0][x], f[1][x]}, {f[2][x], f[3][x], f[4][x]}, {f[5][x], f[6][x], f[7][x]}});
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
  if (!is_empty(job.image.size)) executor.fill(job.out, 0, kClusters * voxel_count(job.image.size));
  dispatch(
      executor, job.image.size, [&](const auto& stream) { cuda::spatial_entropy(stream, job); },
      [&] { entropy_on_cpu(executor, job); });
}

}  // namespace gpuseg
