#include "host/report/jpeg.h"

#include <turbojpeg.h>

#include "host/core/error.h"

namespace gpuseg::report {

std::string encode_jpeg(View<const u8> greys) {
  constexpr int kQuality = 85;
  const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
  u8* jpeg = nullptr;
  unsigned long bytes = 0;  // NOLINT(google-runtime-int): libjpeg-turbo asks for this type.
  const int status = tjCompress2(encoder.get(), greys.data, greys.size.x, 0, greys.size.y, TJPF_GRAY, &jpeg,
                                 &bytes, TJSAMP_GRAY, kQuality, 0);
  const std::unique_ptr<u8, void (*)(u8*)> owner(jpeg, tjFree);
  if (status != 0)
    throw OutputError(fmt::format("its picture cannot be drawn: {}", tjGetErrorStr2(encoder.get())));
  return {reinterpret_cast<const char*>(jpeg), bytes};
}

}  // namespace gpuseg::report
