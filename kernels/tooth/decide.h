// Makes the decision of each voxel of the overview from the priors and the intensities. The network says
// which tissues meet, and the boundary goes halfway between their local levels.
#pragma once

#include "kernels/image/grid_map.h"
#include "kernels/tooth/canals.h"
#include "kernels/tooth/priors.h"

namespace gpuseg {

/// Probabilities are shares of 1. Contrasts are in intensity units.
struct DecisionRules {
  float contrast;  // of dentine against air
  /// The network's vote moves a threshold by up to half of this share of the step between the two tissues.
  float prior_weight;
  /// Within this of 0 or 1, a blurred probability decides alone.
  float certainty = 0.03F;
  /// Below this blurred probability of hard tissue, blur has dimmed a voxel, so that enamel looks like
  /// dentine.
  float rim;
  /// Whether each has a core anywhere. Specks of a tissue that has none are errors.
  bool has_enamel, has_filling;
  /// Whether the brighter tissue of a junction needs its threshold even where the network is certain.
  bool levels_are_given;
  float tube_curvature;  // the least middle eigenvalue of a canal's Hessian
  /// How many times deeper a thin canal is at full resolution than on the overview.
  float canal_gain;
};

/// The least middle eigenvalue of a tube's Hessian over its trace: ½ if it is round, and 0 in a sheet.
inline constexpr float kMinRoundness = 0.15F;

struct Decide {
  GridMap to_cells;
  View<const Prior<u16>> priors;
  View<const u16> intensities;  // smoothed as far as the noise calls for
  View<const u16> tubes;        // smoothed at the scale of the blur
  Float3 per_length;
  DecisionRules rules;
  bool by_network_alone;
  View<Decision> decisions;

  using Local = Prior<float>;

  GPUSEG_HD Local interpolated(Int3 p) const {
    const Corners corners = to_cells.corners(p, priors.size);
    Local prior{};
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i) {
      const Prior<u16>& cell = priors[corners.voxel(i)];
      const float weight = corners.weight(i);
      GPUSEG_INDEPENDENT
      for (int lane = 0; lane < Local::kLanes; ++lane)
        prior.lanes[lane] = fmaf(weight, static_cast<float>(cell.lanes[lane]), prior.lanes[lane]);
    }
    return prior;
  }

  /// Halfway between two levels, and moved by the `vote` for the brighter.
  GPUSEG_HD float threshold(float darker, float brighter, float vote) const {
    return fmaf(brighter - darker, fmaf(rules.prior_weight, 0.5F - vote, 0.5F), darker);
  }

  GPUSEG_HD int hard_threshold(const Local& prior, float hard) const {
    if (hard < rules.certainty) return Decision::kNever;
    // Dark voxels deep in hard tissue are cracks, but beside a filling they are its shadows.
    if (hard > 1 - rules.certainty && rules.has_filling) return Decision::kAlways;
    constexpr float kTiny = 1e-4F;
    const auto weighted = [&](int tissue) { return prior.blurred(tissue) * prior.level(tissue); };
    const float soft_level = (weighted(kOutside) + fmaf(kTiny, prior.level(kPulp), weighted(kPulp))) /
                             (prior.blurred(kOutside) + prior.blurred(kPulp) + kTiny);
    const float hard_level = hard > 1 - rules.certainty
                                 ? prior.level(kDentine)
                                 : (weighted(kEnamel) + weighted(kDentine) + weighted(kFilling)) / hard;
    return nearest_int(threshold(soft_level, hard_level, hard));
  }

  /// The two likeliest hard tissues.
  GPUSEG_HD Junction junction(const Local& prior) const {
    const float enamel = prior.blurred(kEnamel);
    const float filling = prior.blurred(kFilling);
    if (!rules.has_enamel) return Junction::kDentineFilling;
    if (!rules.has_filling || filling <= min(enamel, prior.blurred(kDentine)))
      return Junction::kDentineEnamel;
    return enamel <= prior.blurred(kDentine) ? Junction::kDentineFilling : Junction::kEnamelFilling;
  }

  GPUSEG_HD int junction_threshold(const Local& prior, Junction junction, float hard) const {
    constexpr float kMinStep = 0.15F;  // of the contrast; a clipped filling is as white as enamel
    constexpr float kFillingVote = 0.25F;
    constexpr float kTiny = 1e-6F;
    if (!rules.has_enamel && !rules.has_filling) return Decision::kNever;
    const auto pick = [&](int first_lane, bool brighter) {
      const float enamel = prior.lanes[first_lane + kEnamel];
      if (brighter) return junction == Junction::kDentineEnamel ? enamel : prior.lanes[first_lane + kFilling];
      return junction == Junction::kEnamelFilling ? enamel : prior.lanes[first_lane + kDentine];
    };
    const auto vote_in = [&](int first_lane) {
      return pick(first_lane, true) / (pick(first_lane, true) + pick(first_lane, false) + kTiny);
    };
    const float darker = pick(Local::kLevel, false);
    const float brighter = pick(Local::kLevel, true);
    const float vote = vote_in(Local::kBlurred);
    const bool likelier = vote_in(Local::kSharp) > 0.5F;
    if (by_network_alone) return likelier ? Decision::kAlways : Decision::kNever;
    if (brighter - darker < kMinStep * rules.contrast) {
      // A filling is known to be there, and is one piece, so a lesser vote carries it to its edge.
      const bool carried = junction == Junction::kEnamelFilling && vote > kFillingVote;
      return likelier || carried ? Decision::kAlways : Decision::kNever;
    }
    if (vote < rules.certainty) return Decision::kNever;
    if ((likelier && hard < rules.rim) || (vote > 1 - rules.certainty && !rules.levels_are_given))
      return Decision::kAlways;
    return nearest_int(threshold(darker, brighter, vote));
  }

  GPUSEG_HD int darkest_around(Int3 p) const {
    const u16* centre = &intensities[p];
    int darkest = *centre;
    GPUSEG_UNROLL
    for (int i = 0; i < kWindowVoxels; ++i)
      darkest = min<int>(darkest, centre[offset_of(window_step(i), intensities.size)]);
    return darkest;
  }

  /// For a voxel of dentine: its flags, and its threshold if it is in a canal that is thinner than the blur.
  GPUSEG_HD u32 find_canal(Int3 p, const Local& prior, int& threshold) const {
    // Shares of the contrast, below dentine's level.
    constexpr float kMinTubeDepth = 0.03F;
    constexpr float kMinLinkDepth = 0.1F;
    constexpr float kMinSlitDepth = 0.15F;
    constexpr float kMaxOutside = 0.2F;  // grooves and pores of the surface are dark tubes too
    const float dentine = prior.level(kDentine);
    const float depth = dentine - static_cast<float>(intensities[p]);
    const float pulp = prior.sharp(kPulp);
    if (depth < kMinTubeDepth * rules.contrast || prior.sharp(kOutside) > kMaxOutside + pulp ||
        !within(p - all_axes(1), intensities.size - all_axes(2)))
      return 0;
    const Hessian hessian = Hessian::at(tubes, p, per_length);
    const bool in_tube =
        hessian.middle_eigenvalue_exceeds(max(rules.tube_curvature, kMinRoundness * hessian.trace()));
    if (in_tube || (pulp > 0.5F && depth > kMinSlitDepth * rules.contrast)) {
      const float half_depth = (dentine - static_cast<float>(darkest_around(p))) / 2;
      if (depth > half_depth) {
        threshold = max(threshold, nearest_int(fmaf(-rules.canal_gain, half_depth, dentine)));
        return Decision::kMayBePulp;
      }
    }
    const bool link = pulp > rules.certainty && depth > kMinLinkDepth * rules.contrast && hessian.trace() > 0;
    return in_tube || link ? u32{Decision::kJoinsPulp} : 0;
  }

  GPUSEG_HD void operator()(Int3 p) const {
    constexpr float kPulpOdds = 0.8F;  // against the outside
    constexpr float kSurelyPulp = 0.8F;
    const Local prior = interpolated(p);
    const float hard = prior.blurred(kEnamel) + prior.blurred(kDentine) + prior.blurred(kFilling);
    int threshold = !by_network_alone                                   ? hard_threshold(prior, hard)
                    : prior.sharp(kOutside) + prior.sharp(kPulp) < 0.5F ? Decision::kAlways
                                                                        : Decision::kNever;
    u32 flags = prior.sharp(kPulp) > kSurelyPulp ? u32{Decision::kSurelyPulp} : 0;
    const bool near_pulp =
        prior.blurred(kPulp) > fmaf(kPulpOdds, prior.blurred(kOutside), rules.certainty / 4);
    if (near_pulp || hard > 1 - rules.certainty) flags |= Decision::kPulpSide;
    if (near_pulp && intensities[p] < threshold) {
      flags |= Decision::kMayBePulp;
    } else {
      if (intensities[p] >= threshold) flags |= Decision::kHard;
      if (!by_network_alone && prior.blurred(kDentine) > hard / 2) flags |= find_canal(p, prior, threshold);
    }
    const Junction tissues = junction(prior);
    decisions[p] = Decision(threshold, tissues, junction_threshold(prior, tissues, hard), flags);
  }
};

/// Whether a voxel that is not hard lies in a thin dark sheet: a crack, an isthmus, or a gap between roots.
struct InDarkSheet {
  View<const u16> tubes;
  Float3 per_length;
  float min_trace;

  GPUSEG_HD bool operator()(Int3 p) const {
    if (!within(p - all_axes(1), tubes.size - all_axes(2))) return false;
    const Hessian hessian = Hessian::at(tubes, p, per_length);
    return hessian.trace() > min_trace && !hessian.middle_eigenvalue_exceeds(kMinRoundness * hessian.trace());
  }
};

struct HasFlag {
  View<const Decision> decisions;
  u32 flags;

  GPUSEG_HD bool operator()(Int3 p) const { return decisions[p].has(flags); }
};

/// Settles which voxels hold pulp, once it is known what is connected to it.
struct SettlePulp {
  MaskView pulp, wall;
  View<Decision> decisions;

  GPUSEG_HD void operator()(Int3 p) const {
    Decision& decision = decisions[p];
    const bool hard = decision.has(Decision::kHard);
    if (pulp[p] || (wall[p] && decision.has(Decision::kPulpSide))) {
      decision.hold_pulp();
    } else if (hard && decision.has(Decision::kMayBePulp)) {
      decision.set_hard_threshold(Decision::kAlways);
    }
  }
};

}  // namespace gpuseg
