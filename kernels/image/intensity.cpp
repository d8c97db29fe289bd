#include "kernels/image/intensity.h"

#include "kernels/image/intensity_ops.h"
#include "kernels/image/range.h"

namespace gpuseg {
namespace {

/// Converts a box of a scan to intensities on the CPU. If `mask` is not null, the voxels outside it become 0.
void convert_on_cpu(Executor& executor, const ScanIntensities& source, Int3 origin, const MaskView* mask,
                    View<u16> out) {
  executor.parallel_for(cpu::row_count(out.size), [&](i64 begin, i64 end) {
    cpu::visit_rows(out.size, begin, end, [&](int y, int z) {
      u16* row = out.row(y, z);
      if (mask == nullptr) return convert_row(source, origin + Int3{0, y, z}, out.size.x, row);
      const u32* words = mask->words.row(y, z);
      const bool any = std::any_of(words, words + mask->words.size.x, [](u32 word) { return word != 0; });
      if (any) convert_row(source, origin + Int3{0, y, z}, out.size.x, row);
      for (int w = 0, x = 0; x < out.size.x; ++w, x += kWordBits) {
        if (words[w] == 0) std::fill(row + x, row + min(x + kWordBits, out.size.x), 0);
      }
      cpu::visit_row(MaskWords{*mask}, y, z,
                     [row](Int3 p, bool inside) { row[p.x] = masked_intensity(row[p.x], inside); });
    });
  });
}

template <class Domain>
void convert_on_gpu(const auto& stream, Domain domain, const ScanIntensities& source, Int3 origin,
                    View<u16> out) {
  with_voxel_type(source.type, [&]<class T>(T) {
    cuda::for_each(stream, domain, ToIntensities<T>{source, origin, out});
  });
}

}  // namespace

Pending<IntensityScale> robust_range(Executor& executor, const StoredView& scan, const Mask* mask) {
  return with_values(scan, [&]<class T>(Values<T> values) {
    const SampledScan<T> sample{values, mask != nullptr ? mask->view() : MaskView{},
                                sampling_stride(scan.size)};
    return run(executor, sample.grid(), FindRange<T>{sample});
  });
}

Pending<float> corner_value(Executor& executor, const StoredView& scan, float otherwise) {
  return with_values(scan, [&]<class T>(Values<T> values) {
    return evaluate(executor, CornerValue<T>{values, otherwise});
  });
}

Mask present_voxels(Executor& executor, const StoredView& scan) {
  return present_voxels(executor, scan, scan.padding);
}

Mask present_voxels(Executor& executor, const StoredView& scan, Parameter<float> padding) {
  return with_values(scan, [&]<class T>(Values<T> values) {
    values.decoding.padding = *padding;
    return select(executor, scan.size, IsPresent<T>{values, padding});
  });
}

Volume<u16> to_intensities(Executor& executor, const StoredView& scan, const Box& box, IntensityScale scale) {
  Volume<u16> out(executor, box.size());
  dispatch(
      executor, out.size(),
      [&](const auto& stream) {
        convert_on_gpu(stream, out.size(), {scan, scale}, box.low, out.view());
      },
      [&] {
        convert_on_cpu(executor, {scan, scale}, box.low, nullptr, out.view());
      });
  return out;
}

Volume<u16> to_intensities(const Mask& mask, const StoredView& scan, Int3 origin, IntensityScale scale) {
  Executor& executor = mask.executor();
  Volume<u16> out(executor, mask.size());
  const MaskView inside = mask.view();
  const auto on_gpu = [&](const auto& stream) {
    executor.fill(out.data(), 0, out.bytes());
    convert_on_gpu(stream, MaskWords{inside}, {scan, scale}, origin, out.view());
  };
  dispatch(executor, out.size(), on_gpu, [&] {
    convert_on_cpu(executor, {scan, scale}, origin, &inside, out.view());
  });
  return out;
}

Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold) {
  return select(intensities.executor(), intensities.size(), IntensityFrom{intensities.view(), threshold});
}

Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold, const Mask& within) {
  return select(within.executor(), MaskWords{within.view()}, IntensityFrom{intensities.view(), threshold});
}

PendingHistogram intensity_histogram(const Volume<u16>& intensities) {
  return histogram(intensities.executor(), intensities.size(), IntensityBin{intensities.view()},
                   kIntensityBinWidth);
}

PendingHistogram sampled_histogram(const Volume<u16>& intensities) {
  const int stride = min(square(sampling_stride(intensities.size())), max(intensities.size().z, 1));
  return histogram(intensities.executor(), intensities.size() / Int3{1, 1, stride},
                   SliceSampleBin{{intensities.view()}, stride}, kIntensityBinWidth);
}

PendingHistogram intensity_histogram(const Volume<u16>& intensities, const Mask& mask) {
  return histogram(mask.executor(), mask.view(), IntensityBin{intensities.view()}, kIntensityBinWidth);
}

Pending<float> estimate_noise(const Volume<u16>& intensities, const Mask& region) {
  const DifferenceBin bin{intensities.view(), region.view()};
  const Volume<u32> counts = cumulative_counts(region.executor(), bin.grid(), bin);
  return evaluate(region.executor(), NoiseOfCounts{counts.data()});
}

}  // namespace gpuseg
