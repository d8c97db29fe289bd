#include "host/measure/canal_gaps.h"

namespace gpuseg {
namespace {

/// These limits decide which gaps in a canal are bridged. A tooth unit (tooth_frame.h) is about 1 mm in a
/// molar.
constexpr struct {
  /// A piece of canal is bridged to one above only if it is at least this many tooth units tall.
  float min_piece = 0.3F;
  float max_between_ends = 4;  // A bridge from a canal's loose end drops by at most this many tooth units.
  float max_to_side = 1.5F;    // A bridge from a canal's side drops by at most this many tooth units.
  /// A bridge may run sideways by `aside` tooth units, plus `slope` times its drop.
  float aside = 0.3F, slope = 0.8F;
} kGaps;

bool lies_in_tooth(const LabelRuns& tooth, const ToothFrame& frame, Float3 from, Float3 to) {
  constexpr int kSteps = 16;
  for (int i = 1; i < kSteps; ++i) {
    if (tooth.at(frame.voxel_at(from + (to - from) * (static_cast<float>(i) / kSteps))) == 0) return false;
  }
  return true;
}

/// Returns the cost of a bridge between two regions in mm, or infinity if they cannot belong to one canal.
float bridge_cost(const SectionRegion& upper, const SectionRegion& lower, float step, float unit) {
  const float drop = static_cast<float>(lower.section - upper.section) * step;
  const float distance = length(upper.centre - lower.centre);
  const float aside = sqrtf(max(square(distance) - square(drop), 0.0F)) - upper.radius;
  if (!(drop > 0) || upper.volume == 0 || aside > kGaps.aside * unit + kGaps.slope * drop) return INFINITY;
  if (upper.below.empty()) return drop <= kGaps.max_between_ends * unit ? distance : INFINITY;
  return upper.system != lower.system && drop <= kGaps.max_to_side * unit
             ? distance + kGaps.max_between_ends * unit / 2
             : INFINITY;
}

}  // namespace

void bridge_gaps(SectionGraph& graph, const LabelRuns& tooth, const ToothFrame& frame) {
  // A bridge is sought for at most this many pieces of canal, which bounds the time on labels that are noise.
  constexpr int kMaxBridges = 200;
  const int count = static_cast<int>(graph.regions.size());
  std::vector<int> lowest(count);  // Each entry is the lowest section that a region leads down to.
  for (int id = count - 1; id >= 0; --id) {
    lowest[id] = graph.regions[id].section;
    for (const int lower : graph.regions[id].below) lowest[id] = max(lowest[id], lowest[lower]);
  }
  for (int id = 0, tried = 0; id < count && tried < kMaxBridges; ++id) {
    const SectionRegion& start = graph.regions[id];
    if (!start.above.empty() ||
        static_cast<float>(lowest[id] - start.section + 1) * graph.step() < kGaps.min_piece * frame.unit)
      continue;
    std::pair<float, int> best{INFINITY, -1};
    for (int upper = 0; upper < id; ++upper) {
      const float cost = bridge_cost(graph.regions[upper], start, graph.step(), frame.unit);
      if (cost < best.first && lies_in_tooth(tooth, frame, graph.regions[upper].centre, start.centre))
        best = {cost, upper};
    }
    if (best.second >= 0) graph.bridge(best.second, id);
    ++tried;
  }
}

}  // namespace gpuseg
