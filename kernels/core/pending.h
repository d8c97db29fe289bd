// Results that the executor may still be computing. Later kernels take them as parameters without the host.
// The host waits only when it reads one, and that wait brings all the others too.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

/// A functor's parameter: a value that the host knows, or one that an earlier kernel leaves on the GPU.
template <class T>
struct Parameter {
  T value{};
  const T* source = nullptr;  // in GPU memory

  GPUSEG_HD Parameter(const T& known = {}) : value(known) {}
  GPUSEG_HD void load() {
    if (source != nullptr) value = *source;
  }
  GPUSEG_HD const T& operator*() const { return value; }
  GPUSEG_HD const T* operator->() const { return &value; }
};

/// A functor with parameters has a member `load`, which each GPU thread calls once before its loop.
template <class Op>
GPUSEG_HD void load_parameters(Op& op) {
  if constexpr (requires { op.load(); }) op.load();
}

/// Copies share the values. T has no padding, since the GPU would leave that unwritten.
template <class T>
class Pending {
 public:
  Pending() = default;
  /// Takes a volume that the work queued so far fills.
  explicit Pending(Volume<T> values) : values_(std::make_shared<const Volume<T>>(std::move(values))) {
    download_ = values_->executor().request(values_->data(), values_->bytes());
  }

  /// These three wait for the GPU, unless the values have arrived.
  [[nodiscard]] std::span<const T> values() const {
    if (download_->arrived == nullptr) values_->executor().wait();
    return {static_cast<const T*>(download_->arrived), download_->bytes / sizeof(T)};
  }
  const T& operator*() const { return values()[0]; }
  const T* operator->() const { return values().data(); }

  /// The value, or one of its members, for a later kernel. Does not wait.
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

/// What the host will make of pending results. Calling it waits for the GPU, so a caller queues all its work
/// first.
template <class T>
using Deferred = std::function<T()>;

}  // namespace gpuseg
