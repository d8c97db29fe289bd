// Indirect convolution on the CPU. Each panel, which is 8 consecutive output voxels, gets a table of pointers
// to its inputs, in which padding points to zeros. One microkernel then serves every kind of layer and every
// size of grid.
#include "kernels/core/vectorised.h"
#include "kernels/nn/convolution.h"
#include "kernels/nn/microkernels.h"

namespace gpuseg::nn {
namespace {

constexpr ChannelBlock kZeros[kPanelVoxels] = {};

/// Fills `inputs` with the addresses that a panel's voxels read, for each block of input channels and each
/// tap. Voxels past the end of the grid repeat the last one.
void find_inputs(const Convolution& job, int first_voxel, PanelInputs* inputs) {
  const WindowAt& grid = job.window;
  // The address of each voxel's first tap is kept relative to kZeros, so that masking it to 0 selects the
  // zeros.
  u64 firsts[kPanelVoxels];
  u64 insides[kPanelVoxels];
  const auto zeros = reinterpret_cast<std::uintptr_t>(kZeros);
  for (int v = 0; v < kPanelVoxels; ++v) {
    const InputWindow window = grid(job.outputs(min(first_voxel + v, job.output_voxels - 1)));
    firsts[v] = reinterpret_cast<std::uintptr_t>(job.input) + window.first * sizeof(ChannelBlock) - zeros;
    insides[v] = window.inside;
  }
  const int side = kernel_side(grid.kind);
  for (int block = 0; block < job.input_blocks; ++block) {
    u64 tap = 0;
    for (int z = 0; z < side; ++z) {
      for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x, ++tap, ++inputs) {
          const u64 step = (block * job.input_voxels + grid.index_of({x, y, z})) * sizeof(ChannelBlock);
          GPUSEG_ONE_VECTOR
          for (int v = 0; v < kPanelVoxels; ++v)
            inputs->addresses[v] = zeros + ((firsts[v] + step) & (0 - (insides[v] >> tap & 1)));
        }
      }
    }
  }
}

void store(const PanelSums& sums, const Affine& affine, const ChannelBlock* skip, ChannelBlock* output,
           int voxels) {
  for (int v = 0; v < voxels; ++v) {
    GPUSEG_INDEPENDENT
    for (int c = 0; c < kBlockChannels; ++c)
      output[v].of[c] = requantise(sums.of[v][c], affine.scale[c], affine.bias[c], skip[v].of[c]);
  }
}

void convolve_panel(const Convolution& job, int first_voxel, std::span<PanelInputs> inputs,
                    Microkernel multiply) {
  find_inputs(job, first_voxel, inputs.data());
  const Tile* tiles = job.tiles;
  for (int block = 0; block < job.output_blocks; ++block, tiles += 1 + inputs.size()) {
    PanelSums sums;
    multiply(inputs, tiles + 1, sums);
    const int at = block * job.output_voxels + first_voxel;
    store(sums, tiles->affine, job.skip != nullptr ? job.skip + at : kZeros, job.output + at,
          min(kPanelVoxels, job.output_voxels - first_voxel));
  }
}

}  // namespace

void convolve_on_cpu(Executor& executor, const Convolution& job) {
  const Microkernel multiply = choose_microkernel();
  executor.parallel_for(ceil_div(job.output_voxels, kPanelVoxels), [&](i64 begin, i64 end) {
    std::vector<PanelInputs> inputs(i64{job.input_blocks} * tap_count(job.window.kind));
    vectorised([&] {
      const Convolution own = job;  // The compiler knows that no store changes a local copy.
      for (i64 panel = begin; panel < end; ++panel)
        convolve_panel(own, static_cast<int>(panel) * kPanelVoxels, inputs, multiply);
    });
  });
}

}  // namespace gpuseg::nn
