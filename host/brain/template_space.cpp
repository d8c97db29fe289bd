#include "host/brain/template_space.h"

#include "host/brain/frame.h"
#include "host/io/wrapped_values.h"
#include "kernels/brain/template_space.h"

namespace gpuseg::brain {
namespace {

/// ITK's world has x and y reversed. This transform leads both ways.
AffineTransform lps() { return AffineTransform::scaling({-1, -1, 1}); }

}  // namespace

std::optional<BrainOutline> outline_of(const PreprocessedBrain& brain, const Volume<u8>& labels,
                                       const Grid& scan) {
  constexpr float kMarginMm = 10;  // The field fades out within this distance around the brain.
  const std::optional<AffineTransform> to_frame = brain.priors ? rough_frame(brain) : std::nullopt;
  if (!to_frame) return std::nullopt;
  Executor& executor = labels.executor();
  const Float3 step = in_voxels(HeadAnatomy::kCellMm, brain.voxel_mm);
  const Int3 least = nearest_int((to_float(brain.extent) + in_voxels(2 * kMarginMm, brain.voxel_mm)) / step);
  const Grid cells =
      brain.grid.cropped(Box::whole(brain.extent))
          .centred(ceil_div(least, all_axes(registration::kGranule)) * registration::kGranule, step);
  const Image tones(generate(executor, brain.size(), Tone{labels.view(), brain.normalised.view()}),
                    brain.grid);
  const Image<u16> averaged = resample(tones, cells, {Interpolation::kAverage});
  const auto placed = [&](const Grid& grid) {
    return Grid{grid.size, scan.to_world * voxel_to_voxel(grid, brain.scan)};
  };
  return BrainOutline{
      {generate(executor, cells.size, BrainChannels{averaged.view(), brain.priors->seen_from(cells)}),
       placed(cells)},
      *to_frame * voxel_to_voxel(cells, brain.grid),
      placed(brain.grid)};
}

Template::Template(ScanReader& scan, Executor& executor) : geometry_(scan.header().geometry) {
  if (!geometry_.spacing_mm() || !geometry_.is_placed())
    throw input_error("states no voxel size or no orientation, so it defines no space");
  with_unwrapped_values(scan, [&](ScanReader& values) {
    DeviceScan loaded(executor, values);
    StageTimes times;
    const Segmentation segmented = segment(loaded, nullptr, Model::built_in(), false, times);
    const std::optional<BrainOutline> outline =
        outline_of(segmented.brain, segmented.labels, geometry_.grid());
    if (!outline) throw input_error("shows no whole human brain; give a T1 image of a brain or a head");
    channels_ = outline->channels.download();
    labels_ = segmented.labels.download();
    channel_grid_ = outline->channels.grid;
    label_grid_ = outline->brain;
    to_frame_ = outline->to_frame;
  });
}

registration::Registration Template::register_brain(const BrainOutline& brain) const {
  const Image fixed(Volume<Float4>::upload(brain.channels.executor(), channels_, channel_grid_.size),
                    channel_grid_);
  return registration::register_images(fixed, brain.channels, brain.to_frame.inverse() * to_frame_);
}

double Template::share_in_brain(const Image<u16>& atlas) const {
  const Volume<u16> carried = resample(atlas, label_grid_);
  const auto is_labelled = [](u16 region) { return region != 0; };
  const i64 inside = std::inner_product(labels_.begin(), labels_.end(), carried.data(), i64{0}, std::plus(),
                                        [](u8 tissue, u16 region) { return tissue != 0 && region != 0; });
  const i64 all = std::count_if(atlas.data(), atlas.data() + voxel_count(atlas.size()), is_labelled);
  return static_cast<double>(inside) * label_grid_.voxel_volume() /
         (static_cast<double>(all) * atlas.grid.voxel_volume());
}

double template_overlap(const registration::Registration& fit) {
  using enum BrainChannels::Channel;
  return std::min({fit.overlaps[kTone], fit.overlaps[kDeepGreyShare], fit.overlaps[kHindbrainShare]});
}

Volume<float> itk_displacements(const registration::Deformation& deformation, const Grid& grid) {
  const Image<Float4>& field = deformation.displacement;
  // The affine part of a voxel's displacement is an affine function of that voxel too.
  AffineTransform shift = deformation.affine * grid.to_world;
  for (int axis = 0; axis < 3; ++axis) shift.axes[axis] = shift.axes[axis] - grid.to_world.axes[axis];
  shift.origin = shift.origin - grid.to_world.origin;
  const SourcePosition displacement{AffineMap::of(lps() * shift), field.view(),
                                    AffineMap::of(voxel_to_voxel(grid, field.grid)),
                                    AffineMap::of(lps() * deformation.affine)};
  Volume<float> components(field.executor(), grid.size * Int3{1, 1, 3});
  for_each(field.executor(), grid.size, WriteDisplacements{displacement, components.view()});
  return components;
}

Volume<float> jacobian_of(const Volume<float>& displacements, const Grid& grid) {
  return generate(displacements.executor(), grid.size - all_axes(2),
                  JacobianDeterminant{displacements.view(), AffineMap::of(lps() * grid.to_world),
                                      static_cast<float>(1 / grid.voxel_volume())});
}

std::array<Volume<u8>, 3> carry_tissues(const std::array<Volume<u8>, 3>& shares, const Grid& scan,
                                        const Box& brain, const registration::Deformation& to_scan,
                                        const Grid& onto) {
  Executor& executor = shares[0].executor();
  const Volume<TissueShares> interleaved =
      generate(executor, scan.size, InterleaveShares{shares[0].view(), shares[1].view(), shares[2].view()});
  std::array<Volume<u8>, 3> carried;
  for (Volume<u8>& share : carried) share = Volume<u8>(executor, onto.size);
  const Int3 samples =
      max(nearest_int(to_float(onto.spacing() * (1 / std::cbrt(scan.voxel_volume())))), all_axes(1));
  for_each(executor, onto.size,
           CarryTissues{source_position(scan, onto, to_scan.pulling(Interpolation::kLinear)),
                        interleaved.view(), brain, samples, Float4::from(all_axes(1.0F) / to_float(samples)),
                        carried[0].view(), carried[1].view(), carried[2].view()});
  return carried;
}

Volume<float> modulated(const Volume<u8>& shares, const Volume<float>& jacobian) {
  return generate(shares.executor(), shares.size(), Modulate{shares.view(), jacobian.view()});
}

Volume<float> rounded_map(const Volume<float>& values) {
  return generate(values.executor(), values.size(), RoundMap{values.view()});
}

std::vector<double> sum_regions(const Volume<u16>& regions, const Volume<u8>& shares, int last_region) {
  auto sums = Volume<unsigned long long>::zeros(regions.executor(), {last_region + 1, 1, 1});
  for_each(regions.executor(), regions.size(), SumRegions{regions.view(), shares.view(), sums.view()});
  std::vector<double> voxels;
  for (const auto sum : sums.download()) voxels.push_back(static_cast<double>(sum) / 255);
  return voxels;
}

}  // namespace gpuseg::brain
