// The samples that a model is calibrated and verified on. They are read in a stream, on each pass.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/rows.hpp"
#include "graph/graph.hpp"

namespace kilonet::compiler {

/// An input as one run takes it.
struct SampleInput {
  Tensor tensor;
  /// Of a streamed model, whose samples may also be whole windows.
  std::optional<int> time_axis;
  int window_steps = 1;
};

struct SampleFiles {
  /// One file, or a .npy file for each input.
  std::vector<std::string> paths;
  std::string labels;
  CsvOptions csv;
  /// The counts of values that a row of labels in a text file may have.
  std::vector<std::size_t> label_widths = {1};
};

/// The rows of a file that start from the initial state.
enum class FreshRows { kNone, kWindows, kLabelled, kAll };

/// What a model makes of its samples.
struct SampleUse {
  /// Those that a label can name, or 0 if any number can be a target.
  int classes = 0;
  FreshRows fresh_rows = FreshRows::kWindows;
  /// The runs after which the header starts afresh by itself, or 0 for never.
  int reset_period = 0;
};

/// Whether it is neither a .npy nor a .npz file.
bool is_text_file(const std::string& path);

/// One run of a model.
struct Sample {
  /// The file and the row.
  std::string place;
  std::vector<Floats> inputs;
  /// NaN if it names no class. Of a window, only the last step has one.
  std::optional<float> label;
  /// Whether it starts from the initial state.
  bool starts = false;
  /// The label as the file has it.
  Floats target = {};
};

class Samples {
 public:
  /// Reads the files through, so that a bad row is refused before any work.
  Samples(const SampleFiles& files, std::vector<SampleInput> inputs, SampleUse use = {});

  /// From now on, the files hold raw values of this graph's inputs.
  void take_as_raw(const Graph& quantised);

  /// The count of runs, and that of the rows which they come from.
  std::size_t size() const { return runs_; }
  std::size_t rows() const { return rows_; }
  bool has_labels() const { return has_labels_; }
  /// In the order of the files. `task` names the work in progress messages.
  void for_each(const std::string& task, const std::function<void(const Sample&)>& visit) const;

 private:
  /// The rows of one file or array. They hold one input, or all of them one after another.
  struct Source {
    std::string name;
    std::function<RowCursor()> open;
  };

  void add_array(const std::string& name, const std::function<ByteSource()>& open);
  void add_archive(const std::string& path);
  void add_csv(const std::string& path, const CsvOptions& options);
  void set_labels(const std::string& name, const std::function<ByteSource()>& open);
  void read(const std::function<void(const Sample&)>& visit) const;
  void split(const DataRow& row, const std::vector<std::size_t>& widths,
             const std::function<void(Sample)>& visit) const;
  bool is_fresh(const DataRow& row, std::size_t steps) const;

  std::vector<SampleInput> inputs_;
  SampleUse use_;
  /// For each input whose values are raw, what makes them real.
  std::vector<std::function<Floats(const Floats&)>> to_real_;
  std::vector<Source> sources_;
  std::optional<Source> labels_;
  std::size_t runs_ = 0;
  std::size_t rows_ = 0;
  bool has_labels_ = false;
};

}  // namespace kilonet::compiler
