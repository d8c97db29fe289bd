#include "host/measure/configuration.h"

#include <map>
#include <set>

#include "host/measure/volumes.h"

namespace gpuseg {
namespace {

/// A number of canals enters a root's configuration only if it lasts for the number of sections divided by
/// this.
constexpr int kStretchDivisor = 12;
/// An isthmus at either end of the stretch in which two canals run apart must last for the number of sections
/// divided by this. Isthmuses with a shorter gap between them are merged.
constexpr int kIsthmusDivisor = 24;

struct Stretch {
  int value, first, length;
};

/// Splits the sections from `first` to `end` into the stretches in which `value(section)` is constant.
template <class Value>
std::vector<Stretch> stretches_of(int first, int end, const Value& value) {
  std::vector<Stretch> stretches;
  for (int section = first; section < end; ++section) {
    const int own = value(section);
    if (stretches.empty() || stretches.back().value != own) stretches.push_back({own, section, 0});
    ++stretches.back().length;
  }
  return stretches;
}

/// Merges each stretch that is shorter than `min_length` into the stretch before it, shortest first.
std::vector<Stretch> without_short(std::vector<Stretch> stretches, int min_length) {
  while (stretches.size() > 1) {
    auto shortest = std::ranges::min_element(stretches, {}, &Stretch::length);
    if (shortest->length >= min_length) break;
    shortest->value = (shortest == stretches.begin() ? shortest + 1 : shortest - 1)->value;
    for (std::size_t i = stretches.size() - 1; i > 0; --i) {
      if (stretches[i].value != stretches[i - 1].value) continue;
      stretches[i - 1].length += stretches[i].length;
      stretches.erase(stretches.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  return stretches;
}

/// Returns a canal's region in a section, clamped to the canal's ends. So a canal that has ended without
/// joining another still counts as separate.
int region_of(const MainCanal& canal, int section) {
  return canal.path.at(clamp(section, canal.path.first_section, canal.path.end_section() - 1));
}

std::optional<std::string> vertucci_type(const std::string& configuration) {
  const std::map<std::string, const char*> types{{"1", "I"},         {"2-1", "II"}, {"1-2-1", "III"},
                                                 {"2", "IV"},        {"1-2", "V"},  {"2-1-2", "VI"},
                                                 {"1-2-1-2", "VII"}, {"3", "VIII"}};
  return types.contains(configuration) ? std::optional<std::string>(types.at(configuration)) : std::nullopt;
}

void add_junctions(const MainCanal& canal, const MainCanal& other, int other_number, int first,
                   int min_length, RootCanal& out) {
  const int end = min(canal.path.end_section(), other.path.end_section());
  const auto is_shared = [&](int section) {
    return int{region_of(canal, section) == region_of(other, section)};
  };
  for (const Stretch& stretch : without_short(stretches_of(first, end, is_shared), min_length)) {
    if (stretch.first == first) continue;
    const float arc = canal.line.arc_of(max(stretch.first - canal.path.first_section, 0));
    out.junctions.push_back(
        {stretch.value == 1 ? "joins" : "branches", other_number, rounded(canal.line.length() - arc)});
  }
}

/// Returns the stretches in which two separate canals lie in one connected piece of pulp.
std::vector<Stretch> isthmuses_between(const MainCanal& a, const MainCanal& b, const SectionGraph& graph,
                                       int first) {
  first = std::max({first, a.path.first_section, b.path.first_section});
  const int end = min(a.path.end_section(), b.path.end_section());
  const auto is_one = [&](int section) { return int{a.path.at(section) == b.path.at(section)}; };
  const auto touch = [&](int section) {
    return int{graph.regions[a.path.at(section)].piece == graph.regions[b.path.at(section)].piece};
  };
  std::vector<Stretch> found;
  for (const Stretch& apart :
       without_short(stretches_of(first, end, is_one), graph.sections() / kStretchDivisor)) {
    if (apart.value == 1) continue;
    for (const Stretch& stretch : stretches_of(apart.first, apart.first + apart.length, touch)) {
      const bool is_inner =
          stretch.first > apart.first && stretch.first + stretch.length < apart.first + apart.length;
      if (stretch.value == 0 || stretch.length < (is_inner ? 2 : graph.sections() / kIsthmusDivisor))
        continue;
      if (!found.empty() &&
          stretch.first - found.back().first - found.back().length < graph.sections() / kIsthmusDivisor) {
        found.back().length = stretch.first + stretch.length - found.back().first;
      } else {
        found.push_back(stretch);
      }
    }
  }
  return found;
}

}  // namespace

void relate_canals(std::span<const MainCanal> canals, const CanalSystem& system, float apex_section,
                   Root& root) {
  if (canals.empty()) {
    root.configuration = std::to_string(0);
    return;
  }
  const int min_length = system.graph.sections() / kStretchDivisor;
  const int top =
      std::ranges::min_element(canals, {}, [](auto& c) { return c.path.first_section; })->path.first_section;
  const int end =
      std::ranges::max_element(canals, {}, [](auto& c) { return c.path.end_section(); })->path.end_section();
  const int first = min(max(top, system.first_counted[canals[0].path.group]), end - 1);

  const auto count_at = [&](int section) {
    std::set<int> regions;
    for (const MainCanal& canal : canals) regions.insert(region_of(canal, section));
    return static_cast<int>(regions.size());
  };
  std::vector<int> counts;
  for (const Stretch& stretch : without_short(stretches_of(first, end, count_at), min_length))
    counts.push_back(stretch.value);
  root.configuration = fmt::format("{}", fmt::join(counts, "-"));
  root.vertucci = vertucci_type(root.configuration);

  const float step = system.graph.step();
  for (int i = 0; i < std::ssize(canals); ++i) {
    for (int j = 0; j < std::ssize(canals); ++j) {
      if (i != j) add_junctions(canals[i], canals[j], j + 1, first, min_length, root.canals[i]);
      if (j <= i) continue;
      for (const Stretch& stretch : isthmuses_between(canals[i], canals[j], system.graph, first)) {
        root.isthmuses.push_back(
            {{i + 1, j + 1},
             rounded((apex_section - static_cast<float>(stretch.first + stretch.length)) * step),
             rounded(static_cast<float>(stretch.length) * step)});
      }
    }
  }
}

}  // namespace gpuseg
