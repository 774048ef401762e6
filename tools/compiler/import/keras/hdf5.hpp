#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/tensor.hpp"
#include "support/limits.hpp"

namespace kilonet::compiler {

/// An HDF5 file in memory. It follows no link to another file, and loads no filter plug-in.
class Hdf5File {
 public:
  Hdf5File(const std::string& bytes, Budget& budget);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  bool has(const std::string& path) const;

  /// A data set of any numbers, as float32.
  Tensor floats(const std::string& path) const;

  /// An attribute's strings. There are none if it is absent.
  std::vector<std::string> strings(const std::string& path, const std::string& attribute) const;

 private:
  std::int64_t file_;
  Budget& budget_;
};

}  // namespace kilonet::compiler
