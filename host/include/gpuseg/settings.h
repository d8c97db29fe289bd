// Declares each call's settings and their defaults. A value outside the range given here throws SettingError.
#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "gpuseg/results.h"

namespace gpuseg {

struct Progress {
  std::string activity;  // The activity is labelling, reading or fitting.
  /// `done` is the work done so far, out of `total`. A scan that is under way counts in part.
  double done = 0;
  double total = 1;  // In a study, and while training reads, the total is the number of scans.
};

/// A session says where a call runs, and how to stop it. The calling thread's current CUDA device and the
/// GPU's default memory pool stay as they are. The library keeps up to 1 GiB of a GPU's memory, and 256 MiB
/// of the host's, for the next call.
struct Session {
  /// The device is auto, cpu, cuda or cuda:0,2. The first GPU that can take work is used.
  std::string device = "auto";
  /// The call uses this many CPU threads, up to 4,096. With 0, it takes all the cores that the process may
  /// use.
  int threads = 0;
  std::stop_token stop = {};  // A stop request makes the call throw Cancelled.

  // Callbacks may come from any thread, but one at a time. They must not throw.
  std::function<void(const Progress&)> progress = {};
  /// Receives lines for a log, such as which device was chosen and why.
  std::function<void(const std::string&)> notice = {};
  /// Receives a line when a GPU has failed and the CPU takes its work.
  std::function<void(const std::string&)> gpu_failed = {};
  /// Receives a line when a study's table is left out of date, or loses anything that a user typed into it.
  std::function<void(const std::string&)> warning = {};
};

/// These settings control the Gaussian-filtering regularised level set (GFRLS).
struct LevelSetSettings {
  float alpha = 25;  // The level set's front moves at this speed α, from 0.1 to 1,000.
  /// The front is smoothed by a Gaussian with this standard deviation, from 0.5 to 1.25 voxels.
  float sigma = 1;
  /// The level set stops after this many iterations even if it has not converged. The range is 1 to 100,000.
  int most_iterations = 200;
};

/// These settings control the pulse-coupled neural network (PCNN). Decays, gains and β are from 0 to 100.
struct NetworkSettings {
  /// `decays` and `gains` each list the values for a neuron's feeding input, linking input and threshold.
  std::array<float, 3> decays{0.7F, 1, 1};
  std::array<float, 3> gains{0.1F, 1, 0.2F};
  float beta = 0.2F;   // A neuron's linking input modulates its feeding input with this strength, β.
  int levels = 8;      // The PCNN's output has this many levels, from 2 to 255.
  int iterations = 6;  // The PCNN runs this many iterations, from 1 to 1,000.
};

/// These are the parameters that the published tooth method sets by hand.
struct PaperSettings {
  /// The level set starts from a block around this voxel, which is by default the tooth's centre.
  std::optional<std::array<float, 3>> seed_point = {};
  /// The radius is half the side of the block around the seed, from 4 voxels. By default it fits the tooth.
  std::optional<int> radius = {};
  /// Enamel is divided from dentine at this value of the scan, by default halfway between their levels.
  std::optional<double> enamel_threshold = {};
  int erosion = 1;  // The level set's region is eroded by this many voxels, from 0 to 32.
  /// The paper gives no α. A faster front runs into the canals, and a slower one stalls in noise.
  LevelSetSettings level_set = {.alpha = 2};
  NetworkSettings network = {};
};

struct ToothSettings {
  /// A spacing replaces the scan's own voxel size. Each side is from a nanometre to a metre.
  std::optional<Spacing> spacing_mm = {};
  std::string method = "default";  // The method is default or paper.
  /// `levels` fixes the values of background, pulp, dentine[, enamel[, filling]]. By default they are
  /// estimated.
  std::vector<double> levels = {};
  /// `without` leaves out a step: gfrls or pcnn gives way to a plain threshold, and refinement leaves the
  /// U-Net's labels as they are.
  std::string without = {};
  std::optional<PaperSettings> paper = {};  // Only the method paper takes these parameters.
  bool cracks = false;  // `cracks` adds a map of the cracks in the dentine, with their number and area.
  /// Without `measures`, only the tissues' volumes are measured, and the labels are not checked for a
  /// plausible anatomy. A study always measures.
  bool measures = true;
};

struct BrainSettings {
  std::optional<Spacing> spacing_mm = {};
  /// The mask marks the brain's voxels. In a study, `{name}` in its path stands for each scan's name.
  std::optional<Scan> mask = {};
  /// `model` names the file of a trained model. An empty path selects the built-in model.
  std::filesystem::path model = {};
  bool probabilities = false;
  bool regions = false;     // `regions` adds a map of the brain's main regions, and their volumes.
  bool structures = false;  // `structures` adds a map of FreeSurfer's 33 structures, and their volumes.
  /// The brain is registered to this T1 image of a brain or a head, and its tissues are mapped in that space.
  std::optional<Scan> template_image = {};
  /// The atlas is a map of numbered regions in the template's space. Each region's grey matter is measured.
  std::optional<Scan> atlas = {};
  /// The modulated maps are also smoothed by a Gaussian of this full width at half maximum, from 0.1 to 30
  /// mm.
  std::optional<double> smoothing_mm = {};
};

/// These settings describe a study, whose scans go into one result folder as with the program's commands.
struct Share {
  /// `scans` lists all the scans of the study, including those that other shards label.
  std::vector<std::filesystem::path> scans;
  std::filesystem::path folder;
  /// The study is split into `shards` parts, and the call labels the part with this number, counted from 1.
  int shard = 1;
  int shards = 1;
  bool force = false;
  /// The labels are also written in these formats, which may be nrrd, tiff and, for a BIDS dataset of brains,
  /// fmriprep.
  std::vector<std::string> formats = {};
  std::optional<RawLayout> raw = {};  // All the study's files with no header are read with this layout.
  bool all_gpus = false;              // `all_gpus` uses all the session's GPUs, and not only the first.
  /// `finished` is called as each scan ends, under the rules of the session's callbacks.
  std::function<void(const Outcome&)> finished = {};
  bool update = false;  // `update` labels again the scans whose input, settings, model or method changed.
  /// Only these subjects of a BIDS dataset are labelled, or all if there are none. "sub-" may be left out.
  std::vector<std::string> participants = {};
  /// If `give_up` is not empty, each scan that would be labelled fails unread, with that text as its cause. A
  /// cluster uses it for a scan that kills its process.
  std::string give_up = {};
};

struct Training {
  std::vector<Scan> scans, labels;
  std::vector<Scan> masks = {};  // There is one mask for each scan, or none at all.
  std::string features = "all";  // The features are all, intensity, neighbours, entropy or neighbour-entropy.
  std::string classifier = "mlp";  // The classifier is mlp or bayes.
  std::uint64_t seed = 1;
  bool force = false;
};

struct MeshSettings {
  std::string kind =
      {};  // The kind is tooth, brain or head. If empty, the sidecar or else the labels decide.
  std::optional<Spacing> spacing_mm = {};
  /// The element size is a cube's edge or a tetrahedron's longest. By default it suits the tooth.
  std::optional<double> element_size_mm = {};
  /// Each STL file has at most this many triangles, from 1,000 to 10⁸. CAD programs stall beyond about the
  /// default.
  std::optional<std::int64_t> max_triangles = {};
  /// The tooth with this number is meshed, where 1 is the largest. By default .stl takes all the teeth, and
  /// .inp the largest.
  std::optional<int> tooth = {};
  bool force = false;
  std::string elements = {};  // The elements are hex or tet, and empty means hex.
  bool socket = false;        // With tetrahedra, `socket` adds a ligament and bone around the root.
  /// The socket's bone is cortical to this depth below its crest, from 0.01 to 100 mm, and cancellous
  /// beneath. By default all of it is cortical.
  std::optional<double> cortical_mm = {};

  static constexpr std::int64_t kDefaultMaxTriangles = 500'000;
};

struct FractureSettings {
  std::optional<Spacing> spacing_mm = {};
  /// A tetrahedron's edges are at most this long. By default the length suits the tooth's size.
  std::optional<double> element_size_mm = {};
  /// The tooth with this number is loaded, where 1 is the largest and the default.
  std::optional<int> tooth = {};
  /// The axial and the oblique bite each press on the crown with this force, from 0.001 to 10,000 N.
  double bite_newtons = 100;
  /// The oblique bite is tilted from the tooth's long axis by this angle, from −90° to 90°.
  double oblique_degrees = 45;
  /// The load that simulates packing a filling puts this pressure on the canals' walls, from 0.001 to 1,000
  /// MPa.
  double pressure_mpa = 10;
  bool force = false;
  /// The oblique bite pushes the crown in this direction of the world. Its length and its part along the
  /// tooth do not matter. By default the tooth's shape decides.
  std::optional<std::array<double, 3>> buccal = {};
  /// The bites press on the whole biting `surface`, or on the tips of the `cusps`.
  std::string contact = "surface";
  /// The socket's bone is cortical to this depth below its crest, from 0.01 to 100 mm, and cancellous
  /// beneath. By default all of it is cortical.
  std::optional<double> cortical_mm = {};
};

/// These settings describe a simulated scan. A setting that is left empty is that of an ordinary scan.
struct PhantomSettings {
  std::string kind;  // The kind is tooth or brain.
  std::uint64_t seed = 1;
  /// A voxel's side is this long: from 0.02 to 0.4 mm for a tooth, and from 0.3 to 4 mm for the others.
  std::optional<float> spacing_mm = {};
  /// The noise has this standard deviation, from 0 to 100% of the signal of dentine or white matter.
  std::optional<float> noise_percent = {};
  std::vector<std::string> conditions = {};  // A tooth may have any of `tooth_phantom_conditions()`.
  /// An MRI scan's bias field spans this range, from 0 to 150%. With 20, the gain runs from 0.9 to 1.1.
  std::optional<float> non_uniformity_percent = {};
  bool whole_head = false;  // `whole_head` adds a skull and a scalp to a brain.
  bool force = false;
};

}  // namespace gpuseg
