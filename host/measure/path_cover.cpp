#include "host/measure/path_cover.h"

#include <numeric>

namespace gpuseg {
namespace {

constexpr struct {
  /// A path that is not the first of its group is kept only if it runs apart from the others for this share
  /// of the sections.
  float main = 1.0F / 6;
  float stretch = 1.0F / 12;  // A separate stretch that is shorter than this share of the sections is noise.
  int max_tries = 400;
} kPaths;

class PathCover {
 public:
  PathCover(const SectionGraph& graph, int first_counted, const GroupOf& group_of)
      : graph_(graph),
        regions_(graph.regions),
        group_of_(group_of),
        order_(regions_.size()),
        states_(regions_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](int id) { return regions_[id].section; });
    for (const int id : order_) states_[id] = regions_[id].section < first_counted ? kPassedOver : kFree;
  }

  std::vector<SectionPath> find_paths() && {
    for (int tries = 0; tries < kPaths.max_tries && try_one();) ++tries;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) keep_sides(paths_[i], paths_[j]);
    }
    return std::move(paths_);
  }

 private:
  enum State : u8 { kFree, kMain, kPassedOver };

  [[nodiscard]] int sections_in(float share) const {
    return max(nearest_int(share * static_cast<float>(graph_.sections())), 2);
  }

  /// Returns what a path gains from a region: about 1 if no path has the region yet, and more if it is wide.
  [[nodiscard]] float gain(int id) const {
    constexpr float kTie = 1e-3F, kUnseen = 0.3F, kWidth = 0.2F;
    if (states_[id] != kFree) return states_[id] == kMain ? kTie : -kTie;
    const float radius = regions_[id].radius;
    return radius == 0 ? kUnseen : 1 + kWidth * radius / (radius + 2 * graph_.step());
  }

  /// Finds by dynamic programming the downward path with the most gain that ends in a free region.
  [[nodiscard]] std::vector<int> best_path() const {
    std::vector<float> scores(regions_.size());
    std::vector<int> previous(regions_.size(), -1);
    int end = -1;
    for (const int id : order_) {
      for (const int upper : regions_[id].above) {
        if (previous[id] < 0 || scores[upper] > scores[previous[id]]) previous[id] = upper;
      }
      scores[id] = gain(id) + (previous[id] < 0 ? 0 : scores[previous[id]]);
      if (states_[id] == kFree && (end < 0 || scores[id] > scores[end])) end = id;
    }
    std::vector<int> path;
    for (int id = end; id >= 0; id = previous[id]) path.push_back(id);
    std::ranges::reverse(path);
    return path;
  }

  /// Extends a path downwards as far as the graph leads, following any earlier path that it joins.
  void extend(SectionPath& path) const {
    while (!regions_[path.regions.back()].below.empty()) {
      const int next = std::ranges::max(regions_[path.regions.back()].below, {}, [&](int id) {
        return std::pair(states_[id] == kMain, regions_[id].radius);
      });
      for (const SectionPath& other : paths_) {
        if (other.at(path.end_section()) != next) continue;
        path.replace_from(path.end_section(), other.from(path.end_section()));
        return;
      }
      path.regions.push_back(next);
    }
  }

  /// Takes the best path, unless it has short free stretches. Those are spurs or noise, and are passed over
  /// from now on. Returns false once no long stretch is left.
  bool try_one() {
    SectionPath path{0, best_path()};
    const auto is_free = [&](int id) { return states_[id] == kFree; };
    if (std::ranges::count_if(path.regions, is_free) < sections_in(kPaths.stretch)) return false;
    std::ptrdiff_t longest = 0;
    bool is_clean = true;
    for (auto first = path.regions.begin(), end = first;
         (first = std::find_if(end, path.regions.end(), is_free)) != path.regions.end();) {
      end = std::find_if_not(first, path.regions.end(), is_free);
      const auto seen = std::count_if(first, end, [&](int id) { return regions_[id].volume > 0; });
      const std::ptrdiff_t length = min(end - first, 2 * seen);
      longest = max(longest, length);
      if (length >= sections_in(kPaths.stretch)) continue;
      is_clean = false;
      std::for_each(first, end, [&](int id) { states_[id] = kPassedOver; });
    }
    if (!is_clean) return true;

    path.first_section = regions_[path.regions[0]].section;
    extend(path);
    path.group = group_of_(path);
    const bool is_main = longest >= sections_in(kPaths.main) ||
                         std::ranges::count(paths_, path.group, &SectionPath::group) == 0;
    for (const int id : path.regions) {
      if (is_main || is_free(id)) states_[id] = is_main ? kMain : kPassedOver;
    }
    if (is_main) paths_.push_back(std::move(path));
    return true;
  }

  /// Swaps the tails of two paths that meet and part again, where needed to keep each on its own side.
  void keep_sides(SectionPath& a, SectionPath& b) const {
    const int end = min(a.end_section(), b.end_section());
    std::optional<Float3> before;
    for (int section = max(a.first_section, b.first_section), joined = 0; section < end; ++section) {
      if (a.at(section) == b.at(section)) {
        ++joined;
        continue;
      }
      const auto apart = [&] { return regions_[a.at(section)].centre - regions_[b.at(section)].centre; };
      if (before && joined > 0 && dot(*before, apart()) < 0) {
        const std::vector<int> tail = a.from(section);
        a.replace_from(section, b.from(section));
        b.replace_from(section, tail);
        std::swap(a.group, b.group);
      }
      before = apart();
      joined = 0;
    }
  }

  const SectionGraph& graph_;
  const std::vector<SectionRegion>& regions_;
  const GroupOf& group_of_;
  std::vector<int> order_;  // This list holds the regions' indices, sorted by section.
  std::vector<State> states_;
  std::vector<SectionPath> paths_;
};

}  // namespace

std::vector<SectionPath> cover_with_paths(const SectionGraph& graph, int first_counted,
                                          const GroupOf& group_of) {
  return PathCover(graph, first_counted, group_of).find_paths();
}

}  // namespace gpuseg
