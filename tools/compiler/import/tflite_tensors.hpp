#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "tflite_generated.h"

namespace kilonet::compiler {

/// A flatbuffer vector that may be absent.
template <typename T>
auto items(const flatbuffers::Vector<T>* vector) {
  using Item = decltype(vector->Get(0));
  std::vector<Item> result;
  for (flatbuffers::uoffset_t i = 0; vector != nullptr && i < vector->size(); ++i) {
    result.push_back(vector->Get(i));
  }
  return result;
}

/// Brings a file's tensors into a graph as operators ask for them, so that a tensor that is not
/// supported is refused under its layer's name.
class TfliteTensors {
 public:
  TfliteTensors(const std::string& file, const tflite::Subgraph& subgraph, Graph& graph);

  TensorId id_of(int index);
  TensorId input_id_of(int index);
  TensorId add_constant(const std::vector<std::int64_t>& values);
  const Tensor& operator[](TensorId id) const { return graph_.tensors[id]; }

  /// Empty if there is no such tensor.
  std::string name_at(int index) const;

 private:
  Tensor read(const tflite::Tensor& source) const;
  std::optional<std::string> data_of(const tflite::Tensor& source) const;

  const std::string& file_;
  std::vector<const tflite::Tensor*> sources_;
  std::vector<const tflite::Buffer*> buffers_;
  Graph& graph_;
  std::map<int, TensorId> ids_;
};

}  // namespace kilonet::compiler
