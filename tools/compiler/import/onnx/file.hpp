// An ONNX model as plain values, so that only one source includes Protobuf.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "import/import.hpp"

namespace kilonet::compiler {

/// A single number or string is a list of one. Graphs and the like are std::monostate.
using OnnxAttribute =
    std::variant<std::monostate, Integers, Floats, std::vector<std::string>, Tensor>;

struct OnnxNode {
  /// The kind includes the domain, if that is not ONNX's own.
  SourceLayer source;
  /// An absent one has no name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, OnnxAttribute> attributes;
};

struct OnnxPort {
  std::string name;
  int type_code = 0;
  std::optional<Shape> shape;
  int batch_axis = 0;
};

struct OnnxFile {
  std::int64_t opset = 0;
  std::vector<Tensor> initializers;
  std::vector<OnnxPort> inputs;
  std::vector<OnnxPort> outputs;
  std::vector<OnnxNode> nodes;
};

/// Nothing, if the file is no ONNX model.
std::optional<OnnxFile> parse_onnx(ModelFile& file);

/// How values of a TensorProto.DataType are held: every float as float32, and a bool as int64.
ElementType onnx_type(std::int64_t code);

inline constexpr int kOnnxFloat = 1;
inline constexpr int kOnnxBool = 9;

}  // namespace kilonet::compiler
