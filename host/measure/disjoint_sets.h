// DisjointSets is a union-find structure over the numbers from 0.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpuseg {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// Returns the lowest member of the set that holds `member`.
  int find(std::size_t member) {
    int i = static_cast<int>(member);
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }
  void join(std::size_t a, std::size_t b) {
    const auto [low, high] = std::minmax({find(a), find(b)});
    parents_[high] = low;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace gpuseg
