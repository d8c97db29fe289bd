// Converts a preview to and from JSON, and writes the script that gives the report one scan's details.
#pragma once

#include <optional>
#include <span>

#include "host/measure/tooth_measures.h"
#include "host/report/preview.h"

namespace gpuseg::report {

/// The last stack of the layout holds a tooth's sections.
struct ToothSections {
  Layout layout;
  std::vector<u8> labels;  // The labels are deflated. They are empty if the layout is the preview's.
};

std::string to_text(const Preview& preview);
/// Parses a preview, or returns nothing for any other text, such as the preview in a sidecar of format 1.
std::optional<Preview> preview_from(const std::string& text);

/// Returns a scan's details as a script, since a page that is opened from a folder can load no other data.
/// `labels` is the atlas of the labels, as a deflate stream, and so are the overlays.
std::string details_script(const Preview& preview, const Record& record, std::span<const u8> labels,
                           const std::vector<ToothShape>& teeth, const std::vector<ToothSections>& sections,
                           const Overlays& overlays = {});

}  // namespace gpuseg::report
