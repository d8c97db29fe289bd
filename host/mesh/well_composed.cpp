// Makes every tissue a well-composed set, in Latecki's sense.
#include <algorithm>
#include <bit>

#include "host/mesh/surface_net.h"

namespace gpuseg::mesh {
namespace {

/// For the cells of a 2×2×2 block that a tissue fills, as bits: the cells that form a pinch, or 0.
constexpr unsigned pinch_in(unsigned cells) {
  constexpr std::pair<unsigned, unsigned> kDiagonals[] = {{0x09, 0x06}, {0x90, 0x60}, {0x21, 0x12},
                                                          {0x84, 0x48}, {0x41, 0x14}, {0x82, 0x28}};
  for (const auto& [one, other] : kDiagonals) {
    if (const unsigned face = cells & (one | other); face == one || face == other) return one | other;
  }
  for (const unsigned opposite : {0x81U, 0x42U, 0x24U, 0x18U}) {
    if (cells == opposite || (cells ^ 0xFF) == opposite) return 0xFF;
  }
  return 0;
}

class PinchRemover {
 public:
  PinchRemover(Cells& cells, const std::vector<u8>& order) : cells_(cells) {
    for (std::size_t i = 0; i < order.size(); ++i) ranks_[order[i]] = static_cast<int>(i) + 1;
    for (int i = 0; i < 8; ++i) steps_[i] = dot(cells.strides(), Int3{i & 1, i >> 1 & 1, i >> 2});
  }

  /// Also mends the blocks that its changes spoil. Ranks only rise, so it ends.
  void mend_from(int first) {
    for (pending_.assign(1, first); !pending_.empty();) {
      const int block = pending_.back();
      pending_.pop_back();
      if (const unsigned pinch = find_pinch(block)) raise_lowest(block, pinch);
    }
  }

 private:
  [[nodiscard]] unsigned find_pinch(int block) const {
    const u8* labels = &cells_.labels[block];
    for (unsigned seen = 0; seen != 0xFF;) {
      const u8 label = labels[steps_[std::countr_one(seen)]];
      unsigned filled = 0;
      for (int i = 0; i < 8; ++i) filled |= labels[steps_[i]] == label ? 1U << i : 0;
      if (const unsigned pinch = filled == 0xFF || label == 0 ? 0 : pinch_in(filled)) return pinch;
      seen |= filled;
    }
    return 0;
  }

  /// A pinch never reaches into the outer layer, so neither does a change.
  void raise_lowest(int block, unsigned pinch) {
    std::vector<int> places;
    for (int i = 0; i < 8; ++i) {
      if ((pinch >> i & 1) != 0) places.push_back(block + steps_[i]);
    }
    const auto rank = [&](int place) { return ranks_[cells_.labels[place]]; };
    std::stable_sort(places.begin(), places.end(), [&](int a, int b) { return rank(a) < rank(b); });
    const int next =
        *std::find_if(places.begin(), places.end(), [&](int place) { return rank(place) > rank(places[0]); });
    cells_.labels[places[0]] = cells_.labels[next];
    for (const int step : steps_) pending_.push_back(places[0] - step);
  }

  Cells& cells_;
  std::array<int, kLabelValues> ranks_{};
  std::array<int, 8> steps_{};
  std::vector<int> pending_;
};

}  // namespace

void make_well_composed(Cells& cells, const std::vector<u8>& order) {
  PinchRemover remover(cells, order);
  for (int z = 0; z + 1 < cells.size.z; ++z) {
    for (int y = 0; y + 1 < cells.size.y; ++y) {
      for (int x = 0; x + 1 < cells.size.x; ++x) remover.mend_from(dot(cells.strides(), Int3{x, y, z}));
    }
  }
}

}  // namespace gpuseg::mesh
