// The library's calls return these structs. docs/measurements.md defines each measure.
#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <vector>

#include "gpuseg/scan.h"

namespace gpuseg {

enum class Anatomy { kTooth, kBrain };

/// A measure is empty where it cannot be taken. Without a voxel size, every measure in mm is empty.
using Measure = std::optional<double>;
using Voxel = std::array<int, 3>;

struct VoxelBox {
  Voxel first{}, last{};
};

struct TissueVolume {
  std::string name;
  int label = 0;
  std::int64_t voxels = 0;
  Measure volume_mm3;
  /// The partial volume is a brain tissue's volume when each voxel that mixes two tissues is shared between
  /// them by its intensity.
  Measure partial_volume_mm3 = {};
};

struct ToothMeasures {
  Measure length_mm;
  Measure outer_enamel_area_mm2, junction_area_mm2;
  Measure average_enamel_thickness_mm, relative_enamel_thickness, crown_core_mm3;
  Measure thinnest_wall_mm, thinnest_wall_from_apex_mm;
  Measure thinnest_wall_x_mm, thinnest_wall_y_mm, thinnest_wall_z_mm;
  std::optional<Voxel> thinnest_wall_voxel;
  /// The cracks are counted, and the area of one face is measured, only with the setting `cracks`.
  std::optional<int> cracks;
  Measure crack_area_mm2;
};

struct BrainMeasures {
  Measure total_mm3, noise_percent, non_uniformity_percent;
  Measure intracranial_mm3;  // The volume inside the skull is measured only in a scan of a whole head.
  /// The regions' volumes are measured only with the setting `regions`.
  Measure ventricles_mm3, deep_grey_mm3, cortex_mm3, cerebellum_mm3, brainstem_mm3;
  /// These are the contrast-to-noise ratio and the coefficient of joint variation of grey and white matter.
  Measure cnr, cjv;
  /// With a template, this is the overlap, from 0 to 1, of the part of the brain that fits the template
  /// worst.
  Measure template_overlap;
};

/// Describes one canal where a section across the tooth's long axis cuts it.
struct CanalSection {
  Measure area_mm2, diameter_mm, major_diameter_mm, minor_diameter_mm;
  Measure x_mm, y_mm, z_mm;
};

/// A field gives a measure its name in JSON and in the tables. Each list of fields is in column order.
template <class Owner>
struct Field {
  const char* name;
  Measure Owner::*member;
};

inline constexpr Field<ToothMeasures> kToothFields[] = {
    {"length_mm", &ToothMeasures::length_mm},
    {"outer_enamel_area_mm2", &ToothMeasures::outer_enamel_area_mm2},
    {"junction_area_mm2", &ToothMeasures::junction_area_mm2},
    {"average_enamel_thickness_mm", &ToothMeasures::average_enamel_thickness_mm},
    {"relative_enamel_thickness", &ToothMeasures::relative_enamel_thickness},
    {"crown_core_mm3", &ToothMeasures::crown_core_mm3},
    {"thinnest_wall_mm", &ToothMeasures::thinnest_wall_mm},
    {"thinnest_wall_from_apex_mm", &ToothMeasures::thinnest_wall_from_apex_mm},
    {"thinnest_wall_x_mm", &ToothMeasures::thinnest_wall_x_mm},
    {"thinnest_wall_y_mm", &ToothMeasures::thinnest_wall_y_mm},
    {"thinnest_wall_z_mm", &ToothMeasures::thinnest_wall_z_mm},
    {"crack_area_mm2", &ToothMeasures::crack_area_mm2}};
inline constexpr Field<BrainMeasures> kBrainFields[] = {
    {"total_mm3", &BrainMeasures::total_mm3},
    {"noise_percent", &BrainMeasures::noise_percent},
    {"non_uniformity_percent", &BrainMeasures::non_uniformity_percent},
    {"cnr", &BrainMeasures::cnr},
    {"cjv", &BrainMeasures::cjv},
    {"intracranial_mm3", &BrainMeasures::intracranial_mm3},
    {"ventricles_mm3", &BrainMeasures::ventricles_mm3},
    {"deep_grey_mm3", &BrainMeasures::deep_grey_mm3},
    {"cortex_mm3", &BrainMeasures::cortex_mm3},
    {"cerebellum_mm3", &BrainMeasures::cerebellum_mm3},
    {"brainstem_mm3", &BrainMeasures::brainstem_mm3},
    {"template_overlap", &BrainMeasures::template_overlap}};
inline constexpr Field<CanalSection> kCanalFields[] = {
    {"area_mm2", &CanalSection::area_mm2},
    {"diameter_mm", &CanalSection::diameter_mm},
    {"major_diameter_mm", &CanalSection::major_diameter_mm},
    {"minor_diameter_mm", &CanalSection::minor_diameter_mm},
    {"x_mm", &CanalSection::x_mm},
    {"y_mm", &CanalSection::y_mm},
    {"z_mm", &CanalSection::z_mm}};

struct RootSection {
  Measure from_apex_mm;
  std::vector<CanalSection> canals;  // The canals are listed largest first.
};

/// A point lies in NIfTI's world, in mm.
using Point = std::array<double, 3>;

/// A step is a section at right angles to a canal's own centre line.
struct CanalStep {
  Measure from_apex_mm;  // A step's distance is measured from the canal's lower end, along its centre line.
  Measure area_mm2, diameter_mm, major_diameter_mm, minor_diameter_mm, roundness, taper;
  /// The furcal wall faces the other roots, or in a single root the inside of the curve. The outer wall faces
  /// away from that.
  Measure thinnest_wall_mm = {}, furcal_wall_mm = {}, outer_wall_mm = {};
};

/// A junction is where a canal branches from another of its root, or joins it. Canals are numbered from 1.
struct CanalJunction {
  std::string kind;  // The kind is "branches" or "joins".
  int canal = 0;
  Measure from_apex_mm;
};

/// A main canal runs from its orifice to its foramen. Two canals that share a stretch both have its length,
/// and half of its volume.
struct RootCanal {
  Measure length_mm, unseen_mm, volume_mm3, surface_mm2;
  Measure schneider_degrees, curvature_radius_mm, taper;
  std::optional<int> curves;                            // A straight canal has no curve, and an S has two.
  Measure coronal_curve_degrees, apical_curve_degrees;  // Only an S has these two angles.
  Measure foramen_diameter_mm, end_to_apex_mm;
  Measure thinnest_wall_mm, thinnest_wall_from_apex_mm;
  Measure thinnest_wall_x_mm, thinnest_wall_y_mm, thinnest_wall_z_mm;
  std::optional<std::string> thinnest_wall_side;
  /// The voids are the share of each third of a canal that its filling leaves empty. They are measured only
  /// in a filled canal.
  Measure voids_coronal_percent, voids_middle_percent, voids_apical_percent;
  std::vector<CanalJunction> junctions;
  std::vector<CanalStep> steps;    // The steps are listed from the apex upwards.
  std::vector<Point> centre_line;  // The line's points are listed from the orifice downwards.
};

struct Isthmus {
  std::array<int, 2> canals{};
  /// An isthmus is measured along the tooth's axis, and its distance from the apex is to its lower end.
  Measure from_apex_mm, length_mm;
};

struct AccessoryCanal {
  int canal = 0;  // `canal` is the number of the main canal that this accessory canal leaves.
  Measure from_apex_mm, length_mm, foramen_diameter_mm;
  std::vector<Point> centre_line;
};

struct Root {
  /// A configuration counts a root's canals from the chamber to the apex, as in "2-1".
  std::string configuration;
  std::optional<std::string> vertucci;
  /// A configuration is not certain if a second scan of the tooth might well give another.
  std::optional<bool> certain;
  std::optional<bool> c_shaped;
  Measure length_mm;
  std::vector<RootCanal> canals;  // The canals are listed largest first.
  std::vector<Isthmus> isthmuses;
  std::vector<AccessoryCanal> accessory_canals;
};

inline constexpr Field<RootCanal> kRootCanalFields[] = {
    {"length_mm", &RootCanal::length_mm},
    {"unseen_mm", &RootCanal::unseen_mm},
    {"volume_mm3", &RootCanal::volume_mm3},
    {"surface_mm2", &RootCanal::surface_mm2},
    {"schneider_degrees", &RootCanal::schneider_degrees},
    {"curvature_radius_mm", &RootCanal::curvature_radius_mm},
    {"coronal_curve_degrees", &RootCanal::coronal_curve_degrees},
    {"apical_curve_degrees", &RootCanal::apical_curve_degrees},
    {"taper", &RootCanal::taper},
    {"foramen_diameter_mm", &RootCanal::foramen_diameter_mm},
    {"end_to_apex_mm", &RootCanal::end_to_apex_mm},
    {"thinnest_wall_mm", &RootCanal::thinnest_wall_mm},
    {"thinnest_wall_from_apex_mm", &RootCanal::thinnest_wall_from_apex_mm},
    {"thinnest_wall_x_mm", &RootCanal::thinnest_wall_x_mm},
    {"thinnest_wall_y_mm", &RootCanal::thinnest_wall_y_mm},
    {"thinnest_wall_z_mm", &RootCanal::thinnest_wall_z_mm},
    {"voids_coronal_percent", &RootCanal::voids_coronal_percent},
    {"voids_middle_percent", &RootCanal::voids_middle_percent},
    {"voids_apical_percent", &RootCanal::voids_apical_percent}};
inline constexpr Field<CanalStep> kCanalStepFields[] = {{"from_apex_mm", &CanalStep::from_apex_mm},
                                                        {"area_mm2", &CanalStep::area_mm2},
                                                        {"diameter_mm", &CanalStep::diameter_mm},
                                                        {"major_diameter_mm", &CanalStep::major_diameter_mm},
                                                        {"minor_diameter_mm", &CanalStep::minor_diameter_mm},
                                                        {"roundness", &CanalStep::roundness},
                                                        {"taper", &CanalStep::taper},
                                                        {"thinnest_wall_mm", &CanalStep::thinnest_wall_mm},
                                                        {"furcal_wall_mm", &CanalStep::furcal_wall_mm},
                                                        {"outer_wall_mm", &CanalStep::outer_wall_mm}};

struct Tooth {
  VoxelBox bounding_box;
  std::vector<TissueVolume> tissues;
  ToothMeasures measures;
  std::vector<RootSection> sections = {};  // The sections run from the apex to the neck.
  /// The roots are listed largest first. Without a voxel size the list is empty.
  std::vector<Root> roots = {};
  /// The tooth's configuration counts the canals of all its roots together. `ahmed` is its code after Ahmed
  /// et al. (2017).
  std::optional<std::string> configuration = {}, vertucci = {}, ahmed = {};
  std::optional<bool> certain = {};
  /// Each entry names measures that are empty, and says why.
  std::vector<std::string> not_measured = {};
};

/// Gives the grey matter in one region of an atlas, by partial volumes.
struct AtlasRegion {
  std::string name;
  int label = 0;
  Measure grey_mm3;
};

struct Measurements {
  Anatomy anatomy = Anatomy::kTooth;
  std::optional<Spacing> spacing_mm;
  /// `tissues` lists each tissue's volume in the whole scan, over all its teeth.
  std::vector<TissueVolume> tissues;
  std::vector<Tooth> teeth = {};  // The teeth are listed largest first.
  BrainMeasures brain = {};
  /// `measure_labels` adds warnings here, for example if it had to guess the anatomy.
  std::vector<std::string> warnings = {};
  /// With the setting `structures`, this lists a brain's structures under FreeSurfer's names and numbers.
  std::vector<TissueVolume> structures = {};
  std::vector<AtlasRegion> atlas = {};
};

/// A level is the typical value of a material, in the scan's own units.
struct ToothLevels {
  double background = 0;
  double pulp = 0;
  double dentine = 0;
  std::optional<double> enamel;
  std::optional<double> filling;
};

struct ToothEstimates {
  ToothLevels levels;
  double noise = 0;        // `noise` is the standard deviation of the noise, in the scan's own units.
  double blur_voxels = 0;  // The scan's edges are blurred by a Gaussian with this standard deviation.
  /// The teeth are first labelled in a binned copy of the scan, the overview. One of its voxels spans this
  /// many of the scan's along each axis.
  Voxel overview_bin{};
  VoxelBox crop;
  int gfrls_iterations = 0;
};

struct BrainEstimates {
  bool whole_head = false;
  /// `levels` lists the typical intensities of the three tissues, from dark to bright.
  std::array<double, 3> levels{};
};

/// A record holds all that is known of a labelled scan, and is the body of its sidecar.
struct Record {
  Measurements measurements;
  std::variant<ToothEstimates, BrainEstimates> estimated;
  std::vector<std::string> warnings = {};
  std::string version = {};
  std::string device = {};  // `device` names the device that made the labels.
  /// `seconds` lists the name of each stage of the labelling, and the time that it took.
  std::vector<std::pair<std::string, double>> seconds = {};
  /// A scan needs a check if it or its labels are implausible, and `warnings` then says what to look at.
  bool needs_check = false;
};

/// A GPU volume is a result in the memory of the input's GPU. It is complete, so any stream may use it.
struct GpuVolume {
  std::shared_ptr<void> voxels;  // The voxels come from cudaMalloc, and the last copy frees them.
  std::string type;              // The type is uint8, uint16 or float32.
};

struct Labelling {
  std::array<std::int64_t, 3> size{};
  /// The affine maps voxel indices to the world. It is empty if the scan has no voxel size.
  std::optional<Affine> affine;
  std::vector<std::uint8_t> labels;
  /// The other volumes that the program would write are listed by their suffixes, such as "label-GM_probseg".
  std::map<std::string, std::vector<float>> maps;
  Record record;
  /// For a scan in a GPU's memory, `gpu_labels` and `gpu_maps` take the places of `labels` and `maps`.
  GpuVolume gpu_labels = {};
  std::map<std::string, GpuVolume> gpu_maps = {};
  /// Each map has these sides, and so many components, which follow one another. A map in a template's space
  /// has the template's sides, and a displacement field has three components.
  std::map<std::string, std::array<std::int64_t, 4>> map_sizes = {};
  std::optional<Affine> template_affine = {};  // This maps the template's voxel indices to its world.
};

/// An outcome says what became of one scan of a study.
struct Outcome {
  enum class Status { kLabelled, kDoneBefore, kFailed };

  std::filesystem::path input;
  std::string name;  // A scan's result files all begin with its name.
  Status status = Status::kFailed;
  std::string cause = {};  // `cause` says why the scan failed, and is empty if it did not.
  std::vector<TissueVolume> tissues = {};
  std::size_t teeth = 0;
  std::vector<std::string> warnings = {};
  bool needs_check = false;  // The scan or its labels are implausible, as `warnings` explains.
  bool corrected = false;    // Someone has edited the labels, and `tissues` measures the edited ones.
};

/// Measures how well one label agrees with the truth. A ratio whose denominator is 0 is NaN, as are the
/// distances if either map lacks the label.
struct LabelAgreement {
  int label = 0;
  std::int64_t voxels = 0, true_voxels = 0, shared_voxels = 0;
  /// HD95 is the larger of the two 95th percentiles of the distances from one surface to the other.
  double hausdorff_95 = NAN;
  double mean_distance = NAN;  // A point on either surface lies this far from the other surface on average.

  [[nodiscard]] double dice() const { return ratio(2 * shared_voxels, voxels + true_voxels); }
  [[nodiscard]] double jaccard() const { return ratio(shared_voxels, voxels + true_voxels - shared_voxels); }
  [[nodiscard]] double sensitivity() const { return ratio(shared_voxels, true_voxels); }
  /// Returns the share of the labelled voxels that are true, which Wang et al. call specificity.
  [[nodiscard]] double precision() const { return ratio(shared_voxels, voxels); }
  [[nodiscard]] double relative_volume_error() const {
    return ratio(std::abs(voxels - true_voxels), true_voxels);
  }

 private:
  static double ratio(std::int64_t a, std::int64_t b) {
    return b > 0 ? static_cast<double>(a) / static_cast<double>(b) : NAN;
  }
};

struct Comparison {
  std::vector<LabelAgreement> labels;  // Each label of either map is listed, except the background.
  /// One voxel has this volume. If it is empty, the distances are in voxels and not in mm.
  Measure voxel_volume_mm3;
  double volume_correlation = NAN;  // Pearson's r compares the labels' volumes with the true ones.
  double mean_volume_deviation_voxels = NAN;
};

struct ScanInfo {
  std::string format;
  Voxel size{};
  std::optional<Spacing> spacing_mm;
  /// The least, greatest and mean value are taken after slope and intercept, and leave out NaN and infinity.
  /// If no value is left, all three are NaN.
  double min = NAN, max = NAN, mean = NAN;
  std::vector<std::string> warnings = {};
};

/// A mesh part describes what was written for one tissue.
struct MeshPart {
  std::string name;        // A part is named after its STL file or its element set.
  std::int64_t count = 0;  // The part has this many triangles or elements.
  double volume_mm3 = 0;
  /// The tissue has this volume in the label map. The added ligament and bone have 0.
  double labelled_volume_mm3 = 0;
};

struct Mesh {
  /// `has_elements` is true for a mesh of finite elements, and false for a surface of triangles.
  bool has_elements = false;
  std::vector<MeshPart> parts;
  std::vector<std::string> warnings = {};
};

/// A stress peak is where a measure of stress is highest on the surfaces of the root's dentine.
struct StressPeak {
  double mpa = 0;
  Point place{};
  /// The peak lies this far above the tooth's lowest point, measured along the tooth's long axis.
  double from_apex_mm = 0;
  bool on_canal_wall = false;
};

struct LoadCase {
  std::string name;  // The load is named axial, oblique or packing.
  /// These are the peaks of the largest principal stress: at a single node, and after each stress is averaged
  /// over the surface nearby. Only the averaged peak settles as the elements shrink.
  StressPeak at_node, averaged;
  StressPeak von_mises_at_node = {}, von_mises_averaged = {};
};

struct FractureStudy {
  Mesh mesh;
  std::vector<LoadCase> loads;
  /// The oblique bite pushes the crown along this unit vector in the world, which lies across the long axis.
  Point buccal = {};
};

struct PhantomFiles {
  std::filesystem::path scan, truth;
};

/// A device check compares a GPU's labels of a phantom with the CPU's, or all threads' with one thread's.
struct DeviceCheck {
  std::string pipeline;
  std::int64_t differing_voxels = 0;
  /// `worst_dice` is the lowest Dice score of any tissue against the phantom's true labels.
  double worst_dice = 0;
  bool passed = false;
};

struct DeviceInfo {
  std::string device;  // `Session::device` chooses the device by this name.
  std::string description;
  std::string compute_capability = {};  // A GPU has this CUDA compute capability. For the CPU it is empty.
  std::size_t memory_bytes = 0;
  std::vector<DeviceCheck> checks = {};
};

struct DeviceList {
  std::vector<DeviceInfo> devices;  // The CPU comes first, and then the GPUs that can take work.
  std::string gpu_problem;          // `gpu_problem` says why there is no GPU, or why one was left out.
};

struct LevelSet {
  std::vector<std::uint8_t> inside;  // Voxels are 1 in the bright region and 0 elsewhere.
  int iterations = 0;
  bool converged = false;
  GpuVolume gpu_inside = {};  // For an image in a GPU's memory, `gpu_inside` takes the place of `inside`.
};

}  // namespace gpuseg
