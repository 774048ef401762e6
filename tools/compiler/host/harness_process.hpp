#pragma once

#include <cstddef>
#include <string>

#include "host/build_directory.hpp"
#include "support/process.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// A harness in a child process, which answers on its standard output what it is sent.
class HarnessProcess {
 public:
  explicit HarnessProcess(const Command& command) : child_(command, {kHostRemedy}) {}

  void send(const void* bytes, std::size_t count) const {
    if (!child_.write(bytes, count)) refuse_stopped();
  }
  void send(const Floats& values) const { send(values.data(), values.size() * sizeof(float)); }

  std::string receive(std::size_t count) const {
    std::string bytes = child_.read(count);
    if (bytes.size() < count) refuse_stopped();
    return bytes;
  }

 private:
  [[noreturn]] static void refuse_stopped() {
    refuse("the generated model stopped on this machine; check that CXX builds for it");
  }

  ChildProcess child_;
};

}  // namespace kilonet::compiler
