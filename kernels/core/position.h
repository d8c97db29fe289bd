// Positions, sizes and boxes on a voxel grid. x runs fastest in memory.
#pragma once

#include <climits>

#include "kernels/core/portable.h"

namespace gpuseg {

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  GPUSEG_HD constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  GPUSEG_HD constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  GPUSEG_HD friend constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  GPUSEG_HD friend constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  GPUSEG_HD friend constexpr Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  GPUSEG_HD friend constexpr Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
  GPUSEG_HD friend constexpr Vec3 operator*(Vec3 a, T s) { return {a.x * s, a.y * s, a.z * s}; }
  GPUSEG_HD friend constexpr bool operator==(Vec3 a, Vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

using Int3 = Vec3<int>;
using Float3 = Vec3<float>;
using Double3 = Vec3<double>;

template <class T>
GPUSEG_HD constexpr Vec3<T> all_axes(T value) {
  return {value, value, value};
}
template <class T>
GPUSEG_HD constexpr T dot(Vec3<T> a, Vec3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
GPUSEG_HD constexpr Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
GPUSEG_HD float length(Float3 v) { return sqrtf(dot(v, v)); }
GPUSEG_HD double length(Double3 v) { return sqrt(dot(v, v)); }
template <class T>
GPUSEG_HD constexpr T smallest(Vec3<T> v) {
  return min(v.x, min(v.y, v.z));
}
template <class T>
GPUSEG_HD constexpr T largest(Vec3<T> v) {
  return max(v.x, max(v.y, v.z));
}
GPUSEG_HD constexpr Int3 min(Int3 a, Int3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
GPUSEG_HD constexpr Int3 max(Int3 a, Int3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
GPUSEG_HD constexpr Int3 ceil_div(Int3 a, Int3 b) {
  return {ceil_div(a.x, b.x), ceil_div(a.y, b.y), ceil_div(a.z, b.z)};
}
template <class T = int>
GPUSEG_HD constexpr Float3 to_float(Vec3<T> p) {
  return {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)};
}
template <class T>
GPUSEG_HD constexpr Double3 to_double(Vec3<T> p) {
  return {static_cast<double>(p.x), static_cast<double>(p.y), static_cast<double>(p.z)};
}
GPUSEG_HD Int3 nearest_int(Float3 p) { return {nearest_int(p.x), nearest_int(p.y), nearest_int(p.z)}; }

GPUSEG_HD constexpr i64 voxel_count(Int3 size) { return i64{size.x} * size.y * size.z; }
GPUSEG_HD constexpr i64 slice_area(Int3 size) { return i64{size.x} * size.y; }
GPUSEG_HD constexpr i64 offset_of(Int3 p, Int3 size) { return (i64{p.z} * size.y + p.y) * size.x + p.x; }
GPUSEG_HD constexpr Int3 position_of(int index, Int3 size) {
  return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}
GPUSEG_HD constexpr bool within(Int3 p, Int3 size) {
  return p.x >= 0 && p.y >= 0 && p.z >= 0 && p.x < size.x && p.y < size.y && p.z < size.z;
}
GPUSEG_HD constexpr Int3 clamp_into(Int3 p, Int3 size) { return min(max(p, Int3{}), size - all_axes(1)); }

/// Returns the step from the centre of a 3×3×3 window to the i-th of its 27 voxels. The centre is number 13.
GPUSEG_HD constexpr Int3 window_step(int i) { return {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}; }
inline constexpr int kWindowVoxels = 27;
inline constexpr int kWindowCentre = 13;

/// The voxels from `low` up to, but not including, `high`. The default box is empty.
struct Box {
  Int3 low = all_axes(INT_MAX);
  Int3 high;

  GPUSEG_HD static Box whole(Int3 size) { return {{}, size}; }
  GPUSEG_HD bool empty() const { return high.x <= low.x || high.y <= low.y || high.z <= low.z; }
  GPUSEG_HD Int3 size() const { return empty() ? Int3{} : high - low; }
  GPUSEG_HD bool contains(Int3 p) const { return within(p - low, high - low); }
  GPUSEG_HD bool encloses(const Box& inner) const {
    return contains(inner.low) && contains(inner.high - all_axes(1));
  }
  GPUSEG_HD Box grown(int margin) const {
    return empty() ? *this : Box{low - all_axes(margin), high + all_axes(margin)};
  }
  GPUSEG_HD Box moved(Int3 step) const { return empty() ? *this : Box{low + step, high + step}; }
  GPUSEG_HD Box scaled(Int3 factor) const { return empty() ? *this : Box{low * factor, high * factor}; }
  GPUSEG_HD Box clipped(const Box& to) const { return {max(low, to.low), min(high, to.high)}; }
  /// Returns the part of the box in the slices from `begin` up to, but not including, `end`.
  GPUSEG_HD Box slices(int begin, int end) const {
    return clipped({{low.x, low.y, begin}, {high.x, high.y, end}});
  }
  GPUSEG_HD void merge(const Box& other) { *this = {min(low, other.low), max(high, other.high)}; }
};

}  // namespace gpuseg
