// The one writer and the one reader of a preview as JSON. No preview is null.
#pragma once

#include "host/io/json.h"
#include "host/report/preview.h"

namespace gpuseg::report {

Json json_of(const std::optional<Preview>& preview);
std::optional<Preview> preview_from(const Json& json);

}  // namespace gpuseg::report
