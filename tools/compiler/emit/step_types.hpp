// The C++ types of a program's layers, steps and ports.
#pragma once

#include <string>
#include <vector>

#include "schedule/program.hpp"

namespace kilonet::compiler {

/// Items separated by commas, in lines of at most 100 columns where they allow it.
std::string flowed(const std::vector<std::string>& items, std::size_t indent);

/// Each byte, as "0x1f".
std::vector<std::string> hexadecimal(const std::string& bytes);

/// Of a layer's constants within the model's, or of an offered layer's namespace.
std::string member_name(const Step& step);

std::string place_type(const Place& place);
std::string layer_type(const Layer& layer);
std::string step_type(const Step& step);
std::string port_type(const Port& port);

/// The definition of a fused step's table.
std::string bands_table(const Step& step);

}  // namespace kilonet::compiler
