#include "host/labels/scan_grid_json.h"

namespace gpuseg {
namespace {

/// Calls `visit(object, key, member)` for each stored member. The members of an Int3 are listed one by one.
template <class Scan, class Visit>
void fields_of_grid(Scan& scan, const Visit& visit) {
  auto& geometry = scan.geometry;
  visit("grid", "width", geometry.size.x);
  visit("grid", "height", geometry.size.y);
  visit("grid", "depth", geometry.size.z);
  visit("grid", "unit_code", geometry.unit_code);
  visit("grid", "voxel_size", geometry.voxel_size);
  visit("grid", "qform_code", geometry.qform_code);
  visit("grid", "quaternion", geometry.quaternion);
  visit("grid", "qform_offset", geometry.qform_offset);
  visit("grid", "handedness", geometry.handedness);
  visit("grid", "sform_code", geometry.sform_code);
  visit("grid", "sform", geometry.sform);
  visit("sample", "left", scan.sample.box.low.x);
  visit("sample", "top", scan.sample.box.low.y);
  visit("sample", "front", scan.sample.box.low.z);
  visit("sample", "right", scan.sample.box.high.x);
  visit("sample", "bottom", scan.sample.box.high.y);
  visit("sample", "back", scan.sample.box.high.z);
  visit("sample", "labels", scan.sample.labels);
}

}  // namespace

Json json_of(const ScanGrid& scan) {
  Json json = Json::object();
  if (scan.sample.labels.empty()) return json;
  fields_of_grid(scan,
                 [&](const char* object, const char* key, const auto& value) { json[object][key] = value; });
  return json;
}

ScanGrid scan_grid_from(const Json& json) {
  ScanGrid scan;
  fields_of_grid(scan, [&](const char* object, const char* key, auto& value) {
    read_field(field(json, object), key, value);
  });
  return scan.sample.box.empty() || !Box::whole(scan.geometry.size).encloses(scan.sample.box) ? ScanGrid()
                                                                                              : scan;
}

}  // namespace gpuseg
