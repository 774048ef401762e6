// How a functional model writes down a call. A reference to a tensor is [layer, call, output].
#pragma once

#include <functional>
#include <vector>

#include "import/keras/layer.hpp"

namespace kilonet::compiler {

std::vector<const Json*> references_in(const Json& json);

/// One of the layer's calls, as the list "args" and the object "kwargs".
Json as_in_keras_3(const KerasLayer& layer, const Json& call);

/// The argument of a model, as a list in the order of its `ports`, where a dict names them: by the
/// keys of the model's own dict, or else by the names of its input layers. Other keys are left out.
Json in_order_of(const Json& ports, const Json& argument);

/// Puts `replace(reference)` in the place of each.
void replace_references(Json& json, const std::function<Json(const Json&)>& replace);

}  // namespace kilonet::compiler
