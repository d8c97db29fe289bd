// Makes a brain's results in a template's space, and measures the regions of an atlas in that space.
#pragma once

#include "host/brain/template_space.h"
#include "host/labels/atlas.h"
#include "host/study/job.h"

namespace gpuseg {

class TemplateMaps {
 public:
  /// Reads and labels the template, and reads any atlas. `open` opens either. Throws InputError if one of
  /// them is unusable.
  TemplateMaps(const BrainSettings& settings, const ScanOpener& open, Executor& threads);

  /// Returns the memory that a scan's maps take, beyond what its labelling does.
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const;
  /// Registers a brain, writes its fields and maps, and measures its fit and regions. `labels` are 1 CSF, 2
  /// grey and 3 white matter, and `shares` their partial volumes on the scan's grid. If the task wants
  /// pictures, returns the template's labels on that grid.
  Volume<u8> add(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                 const std::array<Volume<u8>, 3>& shares, const Task& task, JobResult& result) const;

 private:
  void write_tissues(const std::array<Volume<u8>, 3>& shares, const Volume<float>& jacobian,
                     Destination& destination, JobResult& result) const;
  void measure_regions(const Volume<u16>& regions, const Volume<u8>& grey, const Task& task,
                       JobResult& result) const;

  std::string space_;      // This names the template's space in the results' file names.
  std::string reference_;  // This is the template's path, or empty for an array.
  std::optional<double> smoothing_mm_;
  std::optional<RegionAtlas> atlas_;
  brain::Template template_;
};

}  // namespace gpuseg
