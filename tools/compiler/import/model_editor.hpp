// Changes the tensors of a .tflite or .circle file, and gives its operators further ones. Data and
// scales change in place where they can.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/tensor.hpp"

namespace kilonet::compiler {

struct FileOperator {
  /// The numbers that the format gives them.
  enum Kind {
    kAdd = 0,
    kConv = 3,
    kDepthwise = 4,
    kDense = 9,
    kTransposedConv = 67,
    kMatMul = 126,
    kGru = 251
  };

  std::uint32_t offset;
  std::size_t subgraph;
  int kind;
  /// -1 for one that is left out.
  std::vector<int> inputs;
  std::vector<int> outputs;

  /// -1 beyond the last.
  int input(std::size_t place) const { return place < inputs.size() ? inputs[place] : -1; }
};

/// A tensor's index counts through all subgraphs, as in Origin.
class ModelEditor {
 public:
  explicit ModelEditor(std::string bytes);
  ~ModelEditor();

  /// Of all subgraphs, in order.
  const std::vector<FileOperator>& operators() const { return operators_; }
  int tensor_count() const;
  /// Whether it belongs to what another signature runs than the one of subgraph `main`.
  bool is_of_other_signature(int tensor, std::size_t main);

  /// As the file had it. The type is right for float32, and for integers of whole bytes.
  Tensor old_tensor(int index);
  std::size_t data_bytes(int tensor);
  /// As they are now.
  Floats scales_of(int tensor);
  int zero_point_of(int tensor);

  /// As many as the file has; a single one stands for all.
  void put_scales(int tensor, const Floats& scales);
  void put_zero_point(int tensor, std::int64_t zero_point);
  /// As many bytes as it had. Other tensors that share its buffer keep their data.
  void put_data(int tensor, std::string data) { data_[tensor] = std::move(data); }

  void set_input(const FileOperator& source, std::size_t place, Tensor constant);
  /// The operator writes `partial`, and an ADD of that and `constant` gives its old output.
  void add_after(const FileOperator& source, Tensor partial, Tensor constant);

  std::string finish();

 private:
  struct Original;
  struct Rebuilt;

  /// Of one operator.
  struct Additions {
    std::map<std::size_t, Tensor> inputs;
    std::optional<std::pair<Tensor, Tensor>> sum;
  };

  /// These give and change the new bytes at the place of old ones.
  std::string_view edited(std::string_view old) const;
  void put_bytes(const void* old, std::string_view bytes);
  template <typename T>
  void put(const void* old, T value);

  /// Returns the data that needs buffers of its own, which the tensors now name.
  std::vector<std::string> put_data_in_place();
  std::string with_prefix(const std::vector<std::string>& buffers);
  std::uint32_t subgraph_with_additions(std::size_t subgraph, Rebuilt& rebuilt);

  std::unique_ptr<const Original> old_;
  std::string new_;
  std::vector<FileOperator> operators_;
  std::map<int, std::string> data_;
  /// By the operator's offset.
  std::map<std::uint32_t, Additions> additions_;
};

}  // namespace kilonet::compiler
