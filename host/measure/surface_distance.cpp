// Surfaces that are worth comparing mostly lie within a few voxels of each other. So each run searches the
// rows around it, nearest first, until no further row can hold a nearer voxel. Only the voxels that find
// nothing nearby are looked up in a k-d tree.
#include "host/measure/surface_distance.h"

#include <algorithm>
#include <mutex>

#include "host/measure/nearest.h"
#include "host/measure/space.h"

namespace gpuseg {
namespace {

struct NearbyRow {
  int dy, dz;
  float squared;  // This is the squared distance between the two rows' lines, in mm².
  float shift;    // On a sheared grid, the nearby row is displaced along itself by this many voxels.
};

/// Returns the rows that pass within `reach` mm of a row, nearest first.
std::vector<NearbyRow> rows_within(float reach, const AffineTransform& to_mm) {
  const Double3* axes = to_mm.axes;
  const auto count = [&](Double3 other) {
    return static_cast<int>(reach * length(cross(axes[0], other)) / std::abs(to_mm.determinant()));
  };
  std::vector<NearbyRow> nearby;
  for (int dz = -count(axes[1]); dz <= count(axes[1]); ++dz) {
    for (int dy = -count(axes[2]); dy <= count(axes[2]); ++dy) {
      const Double3 offset = axes[1] * dy + axes[2] * dz;
      const double shift = dot(offset, axes[0]) / dot(axes[0], axes[0]);
      const auto squared = static_cast<float>(square(length(offset - axes[0] * shift)));
      if (squared < square(reach)) nearby.push_back({dy, dz, squared, static_cast<float>(shift)});
    }
  }
  std::ranges::stable_sort(nearby, {}, &NearbyRow::squared);
  return nearby;
}

class Search {
 public:
  Search(const LabelRuns& to, const Grid& grid)
      : to_(to),
        to_mm_(AffineTransform::translation(grid.to_world.origin * -1) * grid.to_world),
        voxel_(to_float(grid.spacing())),
        reach_(kReachVoxels * min(voxel_.y, voxel_.z)),
        nearby_(rows_within(reach_, to_mm_)) {}

  /// Appends for each voxel of a run its distance in mm to the other surface.
  void add(const Run& run, int y, int z, std::vector<float>& distances) {
    distances.resize(distances.size() + run.length(), square(reach_));
    float* const squares = &distances[distances.size() - run.length()];
    float furthest = square(reach_);
    for (auto row = nearby_.begin(); row != nearby_.end() && row->squared < furthest; ++row) {
      if (approach(run, to_.row(y + row->dy, z + row->dz), *row, furthest, squares))
        furthest = *std::max_element(squares, squares + run.length());
    }
    for (int i = 0; i < run.length(); ++i) {
      squares[i] = squares[i] < square(reach_)
                       ? sqrtf(squares[i])
                       : tree_of(run.label).to(mapped(to_mm_, Int3{run.first + i, y, z})).distance;
    }
  }

 private:
  static constexpr float kReachVoxels = 6;

  /// Lowers the squared distances of a run's voxels by the runs of a nearby row. Returns whether any was
  /// near.
  bool approach(const Run& run, std::span<const Run> others, const NearbyRow& row, float furthest,
                float* squares) const {
    const int whole = nearest_int(row.shift);
    const auto squared = [&](int dx) {
      return row.squared + square((static_cast<float>(dx) + row.shift) * voxel_.x);
    };
    bool any = false;
    for (const Run& other : others) {
      if (other.label != run.label ||
          squared(clamp(-whole, other.first - run.last, other.last - run.first)) >= furthest)
        continue;
      for (int x = run.first; x <= run.last; ++x) {
        const int nearest = clamp(-whole, other.first - x, other.last - x);
        squares[x - run.first] = min(squares[x - run.first], squared(nearest));
      }
      any = true;
    }
    return any;
  }

  const NearestPoint& tree_of(int label) {
    std::call_once(built_[label], [&] {
      std::vector<Float3> points;
      to_.for_each([&](const Run& run, int y, int z) {
        for (int x = run.first; run.label == label && x <= run.last; ++x)
          points.push_back(mapped(to_mm_, Int3{x, y, z}));
      });
      trees_[label].emplace(std::move(points));
    });
    return trees_[label].value();
  }

  const LabelRuns& to_;
  AffineTransform to_mm_;
  Float3 voxel_;
  float reach_;
  std::vector<NearbyRow> nearby_;
  std::array<std::once_flag, kLabelValues> built_;
  std::array<std::optional<NearestPoint>, kLabelValues> trees_;
};

}  // namespace

std::vector<std::vector<float>> surface_distances(const LabelRuns& from, const LabelRuns& to,
                                                  const Grid& grid, Executor& threads) {
  using ByLabel = std::vector<std::vector<float>>;
  const Box box = from.box();
  std::vector<ByLabel> parts(box.size().z);  // Each thread stores its distances at its first slice's index.
  Search search(to, grid);
  threads.parallel_for(box.size().z, [&](i64 begin, i64 end) {
    ByLabel& part = parts[begin] = ByLabel(kLabelValues);
    for (int z = box.low.z + static_cast<int>(begin); z < box.low.z + end; ++z) {
      from.for_each(
          [&](const Run& run, int y, int /*z*/) {
            if (to.voxels(run.label) > 0) search.add(run, y, z, part[run.label]);
          },
          z, z + 1);
    }
  });
  ByLabel all(kLabelValues);
  for (const ByLabel& part : parts) {
    for (std::size_t label = 0; label < part.size(); ++label)
      all[label].insert(all[label].end(), part[label].begin(), part[label].end());
  }
  return all;
}

}  // namespace gpuseg
