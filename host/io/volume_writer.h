// Writes a volume as a stream of whole slices, in bounded memory. `threads` compress it.
#pragma once

#include "host/core/tissues.h"
#include "host/io/output_file.h"
#include "host/io/scan_reader.h"
#include "kernels/core/executor.h"

namespace gpuseg {

class VolumeWriter {
 public:
  VolumeWriter() = default;
  VolumeWriter(const VolumeWriter&) = delete;
  VolumeWriter& operator=(const VolumeWriter&) = delete;
  virtual ~VolumeWriter() = default;

  virtual void write(const void* voxels, std::size_t bytes) = 0;
  /// Ends the stream, and returns the file, which is then ready to commit.
  virtual OutputFile& finish() = 0;
};

/// A volume of vectors has three components, each a whole volume, one after another.
enum class Content { kValues, kLabels, kVectors };
inline int components_of(Content content) { return content == Content::kVectors ? 3 : 1; }

/// Returns a writer of gzipped NIfTI-1, or of NIfTI-2 if an axis is too long for NIfTI-1.
std::unique_ptr<VolumeWriter> nifti_writer(const std::filesystem::path& path, const Geometry& geometry,
                                           Encoding encoding, Content content, Executor& threads);

/// Returns a writer of a 3D Slicer segmentation, with named and coloured segments.
std::unique_ptr<VolumeWriter> slicer_writer(const std::filesystem::path& path, const ScanHeader& scan,
                                            const std::vector<Tissue>& tissues, Executor& threads);

/// Returns a writer of a calibrated ImageJ stack for Fiji, with the tissues' colours as its palette.
std::unique_ptr<VolumeWriter> fiji_writer(const std::filesystem::path& path, const ScanHeader& scan,
                                          const std::vector<Tissue>& tissues, Executor& threads);

}  // namespace gpuseg
