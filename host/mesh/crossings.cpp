#include "host/mesh/crossings.h"

namespace gpuseg::mesh {
namespace {

/// Returns whether a line segment passes through a triangle. A near miss counts, since TetGen needs room.
bool pierces(Float3 from, Float3 to, Float3 a, Float3 b, Float3 c) {
  // The triangle and the segment are enlarged by this share of their size, so that a near miss counts as a
  // hit.
  constexpr float kMargin = 0.03F;
  const Float3 normal = cross(b - a, c - a);
  const float start = dot(from - a, normal);
  const float drop = start - dot(to - a, normal);
  if (square(drop) <= 1e-8F * dot(normal, normal) * dot(to - from, to - from)) return false;
  const float share = start / drop;
  if (share < -kMargin || share > 1 + kMargin) return false;
  const Float3 p = from + (to - from) * share;
  const float least = -kMargin * dot(normal, normal);
  return dot(cross(b - p, c - p), normal) > least && dot(cross(c - p, a - p), normal) > least &&
         dot(cross(a - p, b - p), normal) > least;
}

float contact(const std::vector<Float3>& at, const Triangle& a, const Triangle& b) {
  std::array<int, 3> own = a.corners;
  std::array<int, 3> other = b.corners;
  // `shared` counts the triangles' common corners, which are moved to the front of both lists.
  int shared = 0;
  for (int i = 0; i < 3; ++i) {
    const auto found = std::find(other.begin() + shared, other.end(), own[i]);
    if (found == other.end()) continue;
    std::swap(own[i], own[shared]);
    std::swap(*found, other[shared++]);
  }
  if (shared == 3) return kCrossing;
  if (shared == 2) {
    const Float3 edge = at[own[1]] - at[own[0]];
    return dot(unit_vector(cross(edge, at[own[2]] - at[own[0]])),
               unit_vector(cross(edge, at[other[2]] - at[own[0]])));
  }
  // If two triangles share a corner, only the edges opposite to that corner can pierce.
  for (int i = shared; i < 3 - shared; ++i) {
    if (pierces(at[own[i]], at[own[(i + 1) % 3]], at[other[0]], at[other[1]], at[other[2]]) ||
        pierces(at[other[i]], at[other[(i + 1) % 3]], at[own[0]], at[own[1]], at[own[2]]))
      return kCrossing;
  }
  return -1;
}

}  // namespace

TriangleGrid::TriangleGrid(const std::vector<Float3>& vertices, const std::vector<Triangle>& triangles,
                           float side)
    : vertices_(vertices),
      triangles_(triangles),
      side_(side),
      bounds_(triangles.size()),
      visits_(triangles.size()) {
  const Bounds all = Bounds::of(vertices);
  origin_ = all.low;
  size_ = nearest_int(all.size() * (1 / side)) + all_axes(1);
  heads_.assign(voxel_count(size_), -1);
  for (int id = 0; id < std::ssize(triangles); ++id) {
    if (triangles[id].corners[0] >= 0) add(id);
  }
}

Bounds TriangleGrid::bounds_of(const Triangle& t) const {
  return Bounds::of({vertices_[t.corners[0]], vertices_[t.corners[1]], vertices_[t.corners[2]]});
}

template <class Visit>
void TriangleGrid::for_each_bucket(const Bounds& bounds, const Visit& visit) {
  const auto bucket = [&](Float3 p) { return clamp_into(nearest_int((p - origin_) * (1 / side_)), size_); };
  const Int3 first = bucket(bounds.low);
  const Int3 last = bucket(bounds.high);
  for (int z = first.z; z <= last.z; ++z) {
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) visit(heads_[offset_of({x, y, z}, size_)]);
    }
  }
}

void TriangleGrid::add(int id) {
  for_each_bucket(bounds_[id] = bounds_of(triangles_[id]), [&](int& head) {
    for (int entry = head; entry >= 0; entry = entries_[entry].next) {
      if (entries_[entry].id == id) return;
    }
    entries_.push_back({id, head});
    head = static_cast<int>(entries_.size()) - 1;
  });
}

float TriangleGrid::worst_contact(std::span<const Triangle> added, std::span<const int> replaced) {
  ++query_;
  for (const int id : replaced) visits_[id] = query_;
  own_.clear();
  float worst = -1;
  Bounds all;
  for (std::size_t i = 0; i < added.size(); ++i) {
    all.merge(own_.emplace_back(bounds_of(added[i])));
    for (std::size_t j = 0; j < i; ++j) worst = max(worst, contact(vertices_, added[i], added[j]));
  }
  for_each_bucket(all, [&](int head) {
    for (int entry = head; entry >= 0 && worst < kCrossing; entry = entries_[entry].next) {
      const int id = entries_[entry].id;
      if (std::exchange(visits_[id], query_) == query_ || triangles_[id].corners[0] < 0 ||
          !all.overlaps(bounds_[id]))
        continue;
      for (std::size_t i = 0; i < added.size(); ++i) {
        if (own_[i].overlaps(bounds_[id])) worst = max(worst, contact(vertices_, added[i], triangles_[id]));
      }
    }
  });
  return worst;
}

}  // namespace gpuseg::mesh
