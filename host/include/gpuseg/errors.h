// The library throws these exceptions. Each message names the file or the setting, the cause, and what to do.
// A setting that the advice mentions stands in backticks, as in "give `spacing`".
#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace gpuseg {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A scan, a label map, a model or a list is damaged, or is not what the call is for.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A setting is out of range, or does not go with another. The message is "setting: reason".
class SettingError : public InputError {
 public:
  SettingError(const std::string& setting, const std::string& reason) : InputError(setting + ": " + reason) {}
};

/// A result cannot be written, or would replace a file that exists.
class OutputError : public Error {
 public:
  using Error::Error;
};

/// The host's memory is too small. When only a GPU's is, the work is done on the CPU instead.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The GPU that was asked for cannot be used.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The session's stop token was triggered.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace gpuseg
#pragma GCC visibility pop
