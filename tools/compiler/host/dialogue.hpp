#pragma once

#include <cstddef>
#include <string>

#include "host/workbench.hpp"

namespace kilonet::compiler {

/// A harness in a process of its own, which answers on its standard output what it is sent.
class Dialogue {
 public:
  explicit Dialogue(const Command& command);
  Dialogue(const Dialogue&) = delete;
  Dialogue& operator=(const Dialogue&) = delete;
  ~Dialogue();

  void send(const void* bytes, std::size_t count) const;
  void send(const Floats& values) const { send(values.data(), values.size() * sizeof(float)); }
  std::string receive(std::size_t count) const;

 private:
  int socket_ = -1;
  int child_ = -1;
};

}  // namespace kilonet::compiler
