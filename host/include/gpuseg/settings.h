// Declares each call's settings and their defaults. A value outside the range given here throws SettingError.
#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "gpuseg/results.h"

namespace gpuseg {

struct Progress {
  std::string activity;  // The activity is labelling, reading or fitting.
  double done = 0;       // Progress counts up to `total`, and a scan that is under way counts in part.
  double total = 1;      // In a study, and while training reads, the total is the number of scans.
};

/// A session says where a call runs, and how to stop it. The calling thread's current CUDA device and the
/// GPU's default memory pool stay as they are. The library keeps up to 1 GiB of a GPU's memory for the next
/// call.
struct Session {
  /// The device is auto, cpu, cuda or cuda:0,2. The first GPU that can take work is used.
  std::string device = "auto";
  int threads = 0;  // There may be up to 4,096 threads, and 0 takes all the cores that the process may use.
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
  float alpha = 25;           // The front's speed α is from 0.1 to 1,000.
  float sigma = 1;            // The Gaussian's standard deviation is from 0.5 to 1.25 voxels.
  int most_iterations = 200;  // The limit on iterations may be up to 100,000.
};

/// These settings control the pulse-coupled neural network (PCNN). Decays, gains and β are from 0 to 100.
struct NetworkSettings {
  std::array<float, 3> decays{0.7F, 1, 1};  // Decays and gains are for feeding, linking and threshold.
  std::array<float, 3> gains{0.1F, 1, 0.2F};
  float beta = 0.2F;   // β is the linking strength.
  int levels = 8;      // The output has from 2 to 255 levels.
  int iterations = 6;  // There may be up to 1,000 iterations.
};

/// These are the parameters that the published tooth method sets by hand.
struct PaperSettings {
  /// The seed is a voxel in the tooth, by default its centre.
  std::optional<std::array<float, 3>> seed_point = {};
  /// The radius is half the side of the block around the seed, from 4 voxels. By default it fits the tooth.
  std::optional<int> radius = {};
  /// The enamel threshold's default is halfway between the levels of dentine and enamel.
  std::optional<double> enamel_threshold = {};
  int erosion = 1;  // The level set's region is eroded by up to 32 voxels.
  LevelSetSettings level_set = {};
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
};

struct BrainSettings {
  std::optional<Spacing> spacing_mm = {};
  std::optional<Scan> mask = {};     // In a study, `{name}` in the mask's path stands for each scan's NAME.
  std::filesystem::path model = {};  // An empty path selects the built-in model.
  bool probabilities = false;
  bool regions = false;  // `regions` adds a map of the brain's main structures, and their volumes.
};

/// These settings describe a study, whose scans go into one result folder as with the program's commands.
struct Share {
  std::vector<std::filesystem::path> scans;  // The scans are the whole study's, and not only this shard's.
  std::filesystem::path folder;
  int shard = 1;  // A call labels one of `shards` parts of the study, counted from 1.
  int shards = 1;
  bool force = false;
  std::vector<std::string> formats = {};  // The labels may also be written as nrrd and tiff.
  std::optional<RawLayout> raw = {};      // A study's scans with no header must all have one layout.
  bool all_gpus = false;                  // `all_gpus` uses all the session's GPUs, and not only the first.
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
  std::string kind = {};  // The kind is tooth or brain. If empty, the sidecar or else the labels decide.
  std::optional<Spacing> spacing_mm = {};
  /// The element size is a cube's edge or a tetrahedron's longest. By default it suits the tooth.
  std::optional<double> element_size_mm = {};
  /// An STL file may be limited to 1,000 to 10⁸ triangles. CAD programs stall beyond about the default.
  /// default.
  std::optional<std::int64_t> max_triangles = {};
  /// Teeth are numbered from 1, the largest. By default .stl takes all of them, and .inp the largest.
  std::optional<int> tooth = {};
  bool force = false;
  std::string elements = {};  // The elements are hex or tet, and empty means hex.
  bool socket = false;        // With tetrahedra, `socket` adds a ligament and bone around the root.

  static constexpr std::int64_t kDefaultMaxTriangles = 500'000;
};

struct FractureSettings {
  std::optional<Spacing> spacing_mm = {};
  std::optional<double> element_size_mm = {};  // The longest edge suits the tooth by default.
  std::optional<int> tooth = {};               // Teeth are numbered from 1, the largest and the default.
  double bite_newtons = 100;                   // The bite's force may be up to 10,000 N.
  double oblique_degrees = 45;                 // The oblique bite is from −90° to 90° off the long axis.
  double pressure_mpa = 10;                    // The pressure on the canals' walls may be up to 1,000 MPa.
  bool force = false;
};

/// These settings describe a simulated scan. A setting that is left empty is that of an ordinary scan.
struct PhantomSettings {
  std::string kind;  // The kind is tooth or brain.
  std::uint64_t seed = 1;
  std::optional<float> spacing_mm = {};      // A tooth's voxels are 0.02 to 0.4 mm, a brain's 0.3 to 4.
  std::optional<float> noise_percent = {};   // The noise is up to 100% of dentine or white matter.
  std::vector<std::string> conditions = {};  // A tooth may have any of `tooth_phantom_conditions()`.
  std::optional<float> non_uniformity_percent = {};  // A brain's bias field spans up to 150%.
  bool whole_head = false;                           // `whole_head` adds a skull and a scalp to a brain.
  bool force = false;
};

}  // namespace gpuseg
