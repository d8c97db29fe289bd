#include "host/measure/comparison.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "host/core/error.h"
#include "host/labels/label_map.h"
#include "host/measure/nearest.h"
#include "kernels/core/masked_loops.h"
#include "kernels/image/overlap.h"

namespace gpuseg {
namespace {

using Surface = std::vector<Float3>;

/// Walks through a label map a slab at a time, and collects the voxels on each label's surface.
class SlabWalk {
 public:
  SlabWalk(std::string name, ScanReader& reader, Float3 voxel)
      : name_(std::move(name)),
        reader_(reader),
        size_(reader.header().geometry.size),
        voxel_(voxel),
        slices_(slice_area(size_)) {
    append(0);
  }

  /// Takes the next `count` slices, and returns them on the executor. The view lasts until the next call.
  View<const u8> advance(Executor& executor, int count) {
    const i64 area = slice_area(size_);
    slices_.erase(slices_.begin(), slices_.end() - 2 * area);
    for (int z = first_ + 1; z <= first_ + count; ++z) append(z);
    slab_ = Volume<u8>::upload(executor, slices_, {size_.x, size_.y, count + 2});

    const Int3 grid{size_.x, size_.y, count};
    const std::vector<u32> words = select(executor, grid, OnSurface{slab_.view()}).download();
    const View<const u8> labels{slices_.data() + area, grid};
    cpu::visit_bits({{words.data(), word_grid(grid)}, grid}, 0, cpu::row_count(grid), [&](Int3 p) {
      surfaces_[labels[p]].push_back(to_float(p + Int3{0, 0, first_}) * voxel_);
    });
    first_ += count;
    return slab_.view().slices(1, count);
  }
  [[nodiscard]] const Surface& surface(int label) const { return surfaces_[label]; }

 private:
  void append(int z) {
    const std::vector<u8> slice =
        z < size_.z ? with_error_context(name_, [&] { return read_label_slice(reader_, z); })
                    : std::vector<u8>(slice_area(size_));
    slices_.insert(slices_.end(), slice.begin(), slice.end());
  }

  std::string name_;
  ScanReader& reader_;
  Int3 size_;
  Float3 voxel_;
  int first_ = 0;
  std::vector<u8> slices_;  // the slab, with a slice on either side
  Volume<u8> slab_;
  std::array<Surface, kLabelValues> surfaces_;
};

std::vector<float> distances(const Surface& from, const Surface& to, Executor& threads) {
  const NearestPoint nearest(to);
  std::vector<float> found(from.size());
  threads.parallel_for(std::ssize(found), [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) found[i] = nearest.to(from[i]).distance;
  });
  return found;
}

void measure_distances(const Surface& a, const Surface& b, Executor& threads, LabelAgreement& agreement) {
  if (a.empty() || b.empty()) return;
  double sum = 0;
  agreement.hausdorff_95 = 0;
  for (std::vector<float> found : {distances(a, b, threads), distances(b, a, threads)}) {
    sum = std::accumulate(found.begin(), found.end(), sum);
    const auto rank = found.begin() + ceil_div<i64>(95 * std::ssize(found), 100) - 1;
    std::nth_element(found.begin(), rank, found.end());
    agreement.hausdorff_95 = max<double>(agreement.hausdorff_95, *rank);
  }
  agreement.mean_distance = sum / static_cast<double>(a.size() + b.size());
}

std::unique_ptr<ScanReader> open_on_grid(const ScanSource& source, const Geometry& grid) {
  std::unique_ptr<ScanReader> reader = source.make_reader();
  const Geometry own = reader->header().geometry;
  if (same_grid(grid, own)) return reader;
  std::vector<u8> placed = resample_labels(read_labels(*reader), own, grid);
  if (std::all_of(placed.begin(), placed.end(), [](u8 label) { return label == 0; })) {
    throw input_error("has no label where the other map lies; their headers place them apart");
  }
  return std::make_unique<MemoryScan<u8>>(grid, VoxelType::kU8, std::move(placed));
}

double volume_correlation(const std::vector<LabelAgreement>& labels) {
  const auto covariance = [&](i64 LabelAgreement::*a, i64 LabelAgreement::*b) {
    double sum = 0;  // over pairs, which needs no means
    for (const LabelAgreement& p : labels) {
      for (const LabelAgreement& q : labels)
        sum += static_cast<double>(p.*a - q.*a) * static_cast<double>(p.*b - q.*b);
    }
    return sum;
  };
  const auto found = &LabelAgreement::voxels;
  const auto truth = &LabelAgreement::true_voxels;
  return covariance(found, truth) / std::sqrt(covariance(found, found) * covariance(truth, truth));
}

double mean_volume_deviation(const std::vector<LabelAgreement>& labels) {
  double sum = 0;
  for (const LabelAgreement& agreement : labels)
    sum += static_cast<double>(std::abs(agreement.voxels - agreement.true_voxels));
  return sum / static_cast<double>(labels.size());
}

}  // namespace

Comparison compare_labels(const ScanSource& labels, const ScanSource& truth,
                          const std::optional<Spacing>& spacing_mm, Executor& executor, i64 slab_voxels) {
  const auto first = with_error_context(labels.name, labels.make_reader);
  const Geometry& grid = first->header().geometry;
  const auto second = with_error_context(truth.name, [&] { return open_on_grid(truth, grid); });
  Geometry sized = grid.spacing_mm() ? grid : second->header().geometry;
  if (spacing_mm) sized.set_spacing(*spacing_mm);

  std::vector<LabelAgreement> all(kLabelValues);
  SlabWalk found(labels.name, *first, sized.voxel_shape());
  SlabWalk expected(truth.name, *second, sized.voxel_shape());
  const auto thickness = static_cast<int>(max<i64>(slab_voxels / slice_area(grid.size), 1));
  for (int z = 0; z < grid.size.z; z += thickness) {
    const View<const u8> a = found.advance(executor, min(thickness, grid.size.z - z));
    const View<const u8> b = expected.advance(executor, a.size.z);
    const std::vector<i64> of_a = histogram(executor, a.size, AgreementBin{a, b});
    const std::vector<i64> of_b = histogram(executor, a.size, AgreementBin{b, a});
    for (int label = 1; label < kLabelValues; ++label) {
      const i64 shared = of_a[label + AgreementBin::kAgreeing];
      all[label].voxels += of_a[label] + shared;
      all[label].true_voxels += of_b[label] + shared;
      all[label].shared_voxels += shared;
    }
  }

  Comparison comparison;
  comparison.voxel_volume_mm3 = sized.volume_mm3(1);
  for (int label = 1; label < kLabelValues; ++label) {
    if (all[label].voxels + all[label].true_voxels == 0) continue;
    all[label].label = label;
    measure_distances(found.surface(label), expected.surface(label), executor, all[label]);
    comparison.labels.push_back(all[label]);
  }
  comparison.volume_correlation = volume_correlation(comparison.labels);
  comparison.mean_volume_deviation_voxels = mean_volume_deviation(comparison.labels);
  return comparison;
}

}  // namespace gpuseg
