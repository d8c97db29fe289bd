#include "host/io/gzip_file.h"

#include <isa-l/igzip_lib.h>

#include <stdexcept>

namespace gpuseg {

GzipFile::GzipFile(const std::filesystem::path& path, std::string_view plain_header)
    : file_(path),
      gzip_(std::make_unique<isal_zstream>()),
      workspace_(ISAL_DEF_LVL1_DEFAULT),
      compressed_(1 << 18) {
  file_.write(plain_header.data(), plain_header.size());
  isal_deflate_init(gzip_.get());
  gzip_->gzip_flag = IGZIP_GZIP;
  gzip_->level = 1;
  gzip_->level_buf = workspace_.data();
  gzip_->level_buf_size = static_cast<u32>(workspace_.size());
}

GzipFile::~GzipFile() = default;

void GzipFile::deflate(const u8* data, std::size_t bytes) {
  gzip_->next_in = const_cast<u8*>(data);  // the library only reads it
  gzip_->avail_in = static_cast<u32>(bytes);
  do {
    gzip_->next_out = compressed_.data();
    gzip_->avail_out = static_cast<u32>(compressed_.size());
    if (isal_deflate(gzip_.get()) != COMP_OK) throw std::logic_error("gzip compression failed");
    file_.write(compressed_.data(), compressed_.size() - gzip_->avail_out);
  } while (gzip_->avail_in > 0 || (gzip_->end_of_stream != 0 && gzip_->internal_state.state != ZSTATE_END));
}

void GzipFile::write(const void* data, std::size_t bytes) {
  constexpr std::size_t kChunkBytes = 1 << 30;
  for (std::size_t done = 0; done < bytes; done += kChunkBytes)
    deflate(static_cast<const u8*>(data) + done, min(kChunkBytes, bytes - done));
}

OutputFile& GzipFile::finish() {
  gzip_->end_of_stream = 1;
  deflate(compressed_.data(), 0);
  file_.flush();
  return file_;
}

}  // namespace gpuseg
