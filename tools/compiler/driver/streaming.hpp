// How a model and its samples go a time step at a time.
#pragma once

#include <vector>

#include "driver/pipeline.hpp"
#include "import/import.hpp"

namespace kilonet::compiler {

/// `whole` is the graph before it was streamed. An input that had a single step has time on axis 1.
std::vector<SampleInput> sample_inputs(const Graph& graph, const Graph& whole, bool streams);

/// A model with ring buffers is quantised on whole windows, so that it gives their very bytes.
void import_as_stream(Graph graph, const ModelFile& file, const CompileOptions& options,
                      Imported& imported);

}  // namespace kilonet::compiler
