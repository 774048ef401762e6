// How every report names tensors and steps.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "schedule/program.hpp"

namespace kilonet::compiler {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json);

/// As "int8", or "int16 Q12" for 12 fraction bits.
std::string numbers_of(const Tensor& tensor);
/// The same with the shape.
std::string format_of(const Tensor& tensor);
std::string short_name(const Step& step);
/// The indices of the step's layers in the file, as "4+5".
std::string indices_of(const Step& step);

/// Of its weights, or for a loop its count of rounds. Empty for any other step.
std::string layout_of(const Step& step);
/// As "scale 0.5, zero point 3". Empty for floats.
std::string scaling_of(const Port& port);

Json json_of(const Tensor& tensor);
Json json_of(const Port& port);
Json json_of(const Step& step);

}  // namespace kilonet::compiler
