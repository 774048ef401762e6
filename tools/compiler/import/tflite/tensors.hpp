#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "builder/builder.hpp"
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

/// The values of a file's tensors. A constant is read when an operator asks for it, so that one
/// that is not supported is refused under its layer's name.
class TfliteTensors {
 public:
  /// `first` counts the tensors of the subgraphs before this one.
  TfliteTensors(const std::string& file, const tflite::Subgraph& subgraph, int first,
                Builder& builder);

  /// What the file says of a tensor. Sizes may be open. Integers of 8 or 16 bits that are not
  /// quantised have scale 1.
  Tensor stated(int index) const;

  /// Empty if there is no such tensor.
  std::string name_at(int index) const;

  std::string custom_name(const tflite::Operator& source) const;

  /// A variable gives its latest value.
  Value value_of(int index);

  /// As operators take it: uint8 as int8, less 128, and a truth value as a whole number.
  Value operand(int index);
  /// What the file says, in those terms. `write` takes either form.
  Tensor result(int index) const;

  /// Its value is a real 0 or 1 in any format.
  bool is_truth(int index) const;
  bool has_scale(int index) const;

  /// As value_of(), where even an int32 constant has the scales of the file.
  Value with_stated_scaling(int index);

  /// Refuses a value that is not what the file says.
  void write(int index, Value value);

  /// Lets a constant be the start of a variable, as the converter does with float16.
  void make_variable(int index);

  /// Gives a variable its next value.
  void update(int index, Value value);

  /// Lets later operators be checked, though the one that writes this tensor was refused.
  void give_up(int index);

 private:
  const tflite::Tensor& source_at(int index) const;
  std::optional<std::string> data_of(const tflite::Tensor& source) const;

  const std::string& file_;
  std::vector<const tflite::Tensor*> sources_;
  int first_;
  std::vector<const tflite::Buffer*> buffers_;
  Builder& builder_;
  std::map<int, Value> values_;
  /// The int8 forms of uint8 tensors. Whichever form nothing reads is dropped later.
  std::map<int, Value> signed_;
  /// What each variable holds when a run starts.
  std::map<int, Value> states_;
  std::set<int> lost_;
};

}  // namespace kilonet::compiler
