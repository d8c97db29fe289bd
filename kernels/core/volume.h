// Volume and Mask are move-only 3D arrays that own memory of an executor, which they must not outlive. Their
// `download` functions wait for the GPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/core/executor.h"
#include "kernels/core/view.h"

namespace gpuseg {

template <class T>
class Volume {
 public:
  Volume() = default;
  /// Allocates a volume whose content is undefined.
  Volume(Executor& executor, Int3 size)
      : size_(size), data_(static_cast<T*>(executor.allocate(bytes())), Release{&executor}) {}
  Volume(Executor& executor, int count) : Volume(executor, Int3{count, 1, 1}) {}

  static Volume zeros(Executor& executor, Int3 size) {
    Volume volume(executor, size);
    executor.fill(volume.data(), 0, volume.bytes());
    return volume;
  }
  static Volume upload(Executor& executor, std::span<const T> values, Int3 size) {
    Volume volume(executor, size);
    if (volume.bytes() == 0) return volume;
    executor.write(volume.data(), volume.bytes(),
                   [&](void* to) { memcpy(to, values.data(), volume.bytes()); });
    return volume;
  }
  static Volume upload(Executor& executor, std::span<const T> values) {
    return upload(executor, values, {static_cast<int>(values.size()), 1, 1});
  }

  [[nodiscard]] Executor& executor() const { return *data_.get_deleter().executor; }
  [[nodiscard]] Int3 size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return voxel_count(size_) * sizeof(T); }
  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  [[nodiscard]] View<T> view() { return {data(), size_}; }
  [[nodiscard]] View<const T> view() const { return {data(), size_}; }

  [[nodiscard]] Volume clone() const {
    Volume copy(executor(), size_);
    executor().copy(copy.data(), data(), bytes());
    return copy;
  }
  [[nodiscard]] std::vector<T> download() const { return download(0, voxel_count(size_)); }
  [[nodiscard]] std::vector<T> download(i64 first, i64 count) const {
    std::vector<T> values;
    executor().read(data() + first, count * sizeof(T), [&](const void* from) {
      values.assign(static_cast<const T*>(from), static_cast<const T*>(from) + count);
    });
    return values;
  }

 private:
  struct Release {
    Executor* executor;
    void operator()(T* memory) const { executor->release(memory); }
  };

  Int3 size_;
  std::unique_ptr<T, Release> data_;
};

/// A Mask is a binary volume with one bit for each voxel. Its storage has a row and a word of padding at
/// either end, so that the CPU can load a stencil's neighbours within a slice first, and afterwards discard
/// those that lie beyond the grid.
class Mask {
 public:
  Mask() = default;
  /// Allocates a mask whose content is undefined.
  Mask(Executor& executor, Int3 size) : Mask(Volume<u32>(executor, storage_for(size)), size) {}
  static Mask none(Executor& executor, Int3 size) {
    return {Volume<u32>::zeros(executor, storage_for(size)), size};
  }

  [[nodiscard]] Executor& executor() const { return storage_.executor(); }
  [[nodiscard]] Int3 size() const { return size_; }
  [[nodiscard]] BitView<u32> view() {
    return {{storage_.data() + padding_words(size_), word_grid(size_)}, size_};
  }
  [[nodiscard]] MaskView view() const {
    return {{storage_.data() + padding_words(size_), word_grid(size_)}, size_};
  }
  [[nodiscard]] Mask clone() const {
    Mask copy(executor(), size_);
    executor().copy(copy.view().words.data, view().words.data, voxel_count(word_grid(size_)) * sizeof(u32));
    return copy;
  }
  /// Returns a copy of the mask's words, without the padding.
  [[nodiscard]] Volume<u32> words() const {
    Volume<u32> copy(executor(), word_grid(size_));
    executor().copy(copy.data(), view().words.data, copy.bytes());
    return copy;
  }
  [[nodiscard]] std::vector<u32> download() const {
    return storage_.download(padding_words(size_), voxel_count(word_grid(size_)));
  }

 private:
  Mask(Volume<u32> storage, Int3 size) : storage_(std::move(storage)), size_(size) {}
  static int padding_words(Int3 size) { return word_grid(size).x + 1; }
  static Int3 storage_for(Int3 size) {
    return {static_cast<int>(voxel_count(word_grid(size))) + 2 * padding_words(size), 1, 1};
  }

  Volume<u32> storage_;
  Int3 size_;
};

}  // namespace gpuseg
