// A pending result is one that the executor may still be computing. Later kernels can take it as a parameter
// without the host. The host waits only when it reads such a result, and that wait downloads all the others.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

/// A Parameter gives a functor either a value that the host knows, or one that an earlier kernel leaves on
/// the GPU.
template <class T>
struct Parameter {
  T value{};
  /// `load` fetches the value from this place in GPU memory, which is null if the host knew the value.
  const T* source = nullptr;

  GPUSEG_HD Parameter(const T& known = {}) : value(known) {}
  GPUSEG_HD void load() {
    if (source != nullptr) value = *source;
  }
  GPUSEG_HD const T& operator*() const { return value; }
  GPUSEG_HD const T* operator->() const { return &value; }
};

/// Calls a functor's member `load`, if it has one, to fetch its Parameters. Each GPU thread does this once,
/// before its loop.
template <class Op>
GPUSEG_HD void load_parameters(Op& op) {
  if constexpr (requires { op.load(); }) op.load();
}

/// Copies of a Pending result share its values. T must have no padding, which the GPU would leave unwritten.
template <class T>
class Pending {
 public:
  Pending() = default;
  /// Takes ownership of a volume that the work queued so far will fill.
  explicit Pending(Volume<T> values) : values_(std::make_shared<const Volume<T>>(std::move(values))) {
    download_ = values_->executor().request(values_->data(), values_->bytes());
  }

  /// Reading the values waits for the GPU, unless they have arrived already.
  [[nodiscard]] std::span<const T> values() const {
    if (download_->arrived == nullptr) values_->executor().wait();
    return {static_cast<const T*>(download_->arrived), download_->bytes / sizeof(T)};
  }
  const T& operator*() const { return values()[0]; }
  const T* operator->() const { return values().data(); }

  /// Returns the value, or one of its members, as a parameter for a later kernel. This does not wait for the
  /// GPU.
  [[nodiscard]] Parameter<T> parameter() const {
    return parameter_at([](const T* whole) { return whole; });
  }
  template <class Member, std::same_as<T> Whole>
  [[nodiscard]] Parameter<Member> parameter(Member Whole::*member) const {
    return parameter_at([member](const T* whole) { return &(whole->*member); });
  }

 private:
  template <class Part>
  [[nodiscard]] auto parameter_at(const Part& part) const {
    Parameter<std::remove_cvref_t<decltype(*part(values_->data()))>> parameter;
    if (download_->arrived != nullptr) {
      parameter.value = *part(values().data());
    } else {
      parameter.source = part(values_->data());
    }
    return parameter;
  }

  std::shared_ptr<const Volume<T>> values_;
  std::shared_ptr<const Download> download_;
};

/// A Deferred value is a function that computes a result on the host from pending results. Calling it waits
/// for the GPU, so a caller should queue all its other work first.
template <class T>
using Deferred = std::function<T()>;

}  // namespace gpuseg
