#include "data/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/frames.hpp"
#include "support/archive.hpp"
#include "support/progress.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

enum class FileKind { kArray, kArchive, kText };

FileKind kind_of(const std::string& path) {
  return concerning(path, [&] {
    const std::string start = open_file(path)(4);
    if (!std::filesystem::is_regular_file(path))
      refuse("samples are read several times; save them in a plain file");
    return start == "\x93NUM"  ? FileKind::kArray
           : start == "PK\3\4" ? FileKind::kArchive
                               : FileKind::kText;
  });
}

/// The input over so many steps.
Tensor window_of(const SampleInput& input, std::size_t steps) {
  Tensor window = input.tensor;
  if (input.time_axis) window.shape[*input.time_axis] = to_int(static_cast<std::int64_t>(steps));
  return window;
}

/// The count of values in each row of an array for this input.
std::size_t width_for(const SampleInput& input, const NpyHeader& header) {
  const std::vector<std::size_t>& shape = header.shape;
  if (header.bytes == 0) refuse("it is empty, with no sample 0; save at least one");
  if (input.time_axis && shape.size() > 1) {
    const std::size_t steps = header.bytes / header.element_bytes / shape[0] / input.tensor.size();
    const Tensor window = window_of(input, std::max<std::size_t>(steps, 1));
    if ((shape.size() > 2 || window.shape[*input.time_axis] == input.window_steps) &&
        is_frame(window, {shape.begin() + 1, shape.end()}))
      return window.size();
  }
  count_frames(input.tensor, shape);
  return input.tensor.size();
}

std::function<Floats(const Floats&)> raw_to_real(const Tensor& input, const OwnScales* own) {
  const std::vector<int> places = own == nullptr ? std::vector<int>() : own->places(input.shape);
  return [input, places, scales = own == nullptr ? OwnScales() : *own](const Floats& raw) {
    Floats values = with_raw_values(input, raw).floats();
    for (std::size_t i = 0; i < places.size(); ++i)
      values[i] = scales.gains[places[i]] * values[i] + scales.offsets[places[i]];
    return values;
  };
}

/// One number, or the place of the 1 among 0s.
float label_of(const Floats& values) {
  if (values.size() == 1) return values[0];
  const auto one = std::find(values.begin(), values.end(), 1.0F);
  const bool one_hot = one != values.end() && std::count(values.begin(), values.end(), 0.0F) + 1 ==
                                                  values.end() - values.begin();
  return one_hot ? static_cast<float>(one - values.begin()) : NAN;
}

std::optional<std::string> take_member(std::vector<std::string>& members,
                                       const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    const auto member = std::find(members.begin(), members.end(), key + ".npy");
    if (member == members.end()) continue;
    members.erase(member);
    return key + ".npy";
  }
  return std::nullopt;
}

}  // namespace

bool is_text_file(const std::string& path) { return kind_of(path) == FileKind::kText; }

Samples::Samples(const SampleFiles& files, std::vector<SampleInput> inputs, SampleUse use)
    : inputs_(std::move(inputs)), use_(use), to_real_(inputs_.size()) {
  for (const std::string& path : files.paths) {
    const FileKind kind = kind_of(path);
    if (files.paths.size() != (kind == FileKind::kArray ? inputs_.size() : 1)) {
      refuse("{}: the model has {} input(s); give a .npy file for each, or one .npz or CSV file",
             path, inputs_.size());
    }
    if (kind == FileKind::kArray) add_array(path, [path] { return open_file(path); });
    if (kind == FileKind::kArchive) add_archive(path);
    if (kind == FileKind::kText) add_csv(path, files.csv);
  }
  if (const std::string& path = files.labels; !path.empty() && kind_of(path) == FileKind::kArray) {
    set_labels(path, [path] { return open_file(path); });
  } else if (!path.empty()) {
    labels_ = {path, [path, widths = files.label_widths] {
                 return csv_rows(path, widths, {0, {}});
               }};
  }
  std::string place;
  read([&](const Sample& sample) {
    ++runs_;
    has_labels_ = has_labels_ || sample.label;
    if (std::exchange(place, sample.place) != sample.place) ++rows_;
  });
}

void Samples::take_as_raw(const Graph& quantised) {
  require_integer_input(quantised);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Tensor format = quantised.tensors[quantised.inputs[i]];
    format.shape = inputs_[i].tensor.shape;
    const auto own = quantised.own_scales.find(i);
    if (!format.is_float())
      to_real_[i] = raw_to_real(format, own == quantised.own_scales.end() ? nullptr : &own->second);
  }
}

void Samples::for_each(const std::string& task,
                       const std::function<void(const Sample&)>& visit) const {
  Progress progress(task, runs_);
  read([&](const Sample& sample) {
    concerning(sample.place, [&] { visit(sample); });
    progress.advance();
  });
}

/// Integers of a quantised input's own type are raw.
void Samples::add_array(const std::string& name, const std::function<ByteSource()>& open) {
  const SampleInput& input = inputs_[sources_.size()];
  const NpyHeader header = concerning(name, [&] { return NpyHeader::read(open()); });
  const std::size_t width = concerning(name, [&] { return width_for(input, header); });
  if (!input.tensor.is_float() && !input.tensor.is_index() &&
      header.type == name_of(input.tensor.type))
    to_real_[sources_.size()] = raw_to_real(input.tensor, nullptr);
  sources_.push_back({name, [=] { return array_rows(open, width); }});
}

void Samples::add_archive(const std::string& path) {
  const Archive archive = concerning(path, [&] { return Archive(path); });
  std::vector<std::string> members;
  std::vector<std::string> keys;
  for (const auto& entry : archive.members()) {
    if (Path(entry.first).extension() != ".npy") continue;
    members.push_back(entry.first);
    keys.push_back(literal(Path(entry.first).replace_extension().string()));
  }
  if (members.empty())
    refuse("{}: this archive holds no .npy file; if it is a spreadsheet, save it as CSV", path);
  std::vector<std::optional<std::string>> found;
  for (const SampleInput& input : inputs_)
    found.push_back(take_member(members, {input.tensor.name, input.tensor.alias}));
  const std::optional<std::string> labels =
      take_member(members, {"y", "Y", "labels", "label", "target"});
  const auto name_of_member = [&](const std::string& member) {
    return fmt::format("{}: {}", path, literal(member));
  };
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!found[i] && inputs_.size() == 1)
      found[i] = members.size() == 1 ? members[0] : take_member(members, {"x", "X"});
    if (!found[i] && inputs_.size() > 1)
      found[i] = take_member(members, {fmt::format("arr_{}", i)});
    if (!found[i]) {
      refuse(
          "{}: it holds {}, and none is sure to be the input {}; give the samples that key{}, and "
          "labels the key \"y\"",
          path, fmt::join(keys, ", "), literal(inputs_[i].tensor.name),
          inputs_.size() == 1 ? " or \"x\"" : "");
    }
    add_array(name_of_member(*found[i]),
              [archive, member = *found[i]] { return archive.open(member); });
  }
  if (labels)
    set_labels(name_of_member(*labels),
               [archive, member = *labels] { return archive.open(member); });
}

void Samples::add_csv(const std::string& path, const CsvOptions& options) {
  std::vector<std::size_t> widths = {0, 0};
  for (const SampleInput& input : inputs_) {
    widths[0] += input.tensor.size();
    widths[1] += window_of(input, input.window_steps).size();
  }
  if (widths[1] == widths[0]) widths.pop_back();
  const CsvOptions found =
      concerning(path, [&] { return with_label_found(path, widths, options, use_.classes); });
  sources_.push_back({path, [=] { return csv_rows(path, widths, found); }});
}

void Samples::set_labels(const std::string& name, const std::function<ByteSource()>& open) {
  const NpyHeader header = concerning(name, [&] { return NpyHeader::read(open()); });
  const std::size_t count = header.bytes / header.element_bytes;
  const std::size_t width = header.shape.empty() || count == 0 ? 1 : count / header.shape[0];
  if (width > (1 << 24))
    refuse("{}: its rows are too long for labels; give one class to a row", name);
  labels_ = {name, [=] { return array_rows(open, width); }};
}

void Samples::read(const std::function<void(const Sample&)>& visit) const {
  std::vector<Source> sources = sources_;
  if (labels_) sources.push_back(*labels_);
  std::vector<RowCursor> cursors;
  cursors.reserve(sources.size());
  for (const Source& source : sources) cursors.push_back(concerning(source.name, source.open));
  std::int64_t since_reset = 0;
  const auto with_resets = [&](Sample sample) {
    sample.starts = sample.starts || (since_reset > 0 && since_reset == use_.reset_period);
    since_reset = sample.starts ? 1 : since_reset + 1;
    visit(sample);
  };
  for (std::size_t count = 0;; ++count) {
    std::optional<DataRow> joined;
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const std::optional<DataRow> row = concerning(sources[i].name, std::ref(cursors[i]));
      if (i > 0 && row.has_value() != joined.has_value()) {
        refuse("{}: it ends after {} rows, but {} has more; give each as many",
               sources[row ? 0 : i].name, count, sources[row ? i : 0].name);
      }
      if (!row) continue;
      if (i == 0) joined = {sources[0].name + ": " + row->place, {}, row->label};
      if (i == sources_.size()) {
        joined->label = label_of(row->values);
        joined->target = row->values;
      } else {
        joined->values.insert(joined->values.end(), row->values.begin(), row->values.end());
        widths.push_back(row->values.size());
      }
    }
    if (!joined) return;
    split(*joined, widths, with_resets);
  }
}

bool Samples::is_fresh(const DataRow& row, std::size_t steps) const {
  return use_.fresh_rows == FreshRows::kAll ||
         (use_.fresh_rows == FreshRows::kWindows && steps > 1) ||
         (use_.fresh_rows == FreshRows::kLabelled && row.label);
}

/// `widths` are those of the row's parts: one for each input, or one for all.
void Samples::split(const DataRow& row, const std::vector<std::size_t>& widths,
                    const std::function<void(Sample)>& visit) const {
  std::size_t timed = 0;
  std::size_t untimed = 0;
  for (const SampleInput& input : inputs_)
    (input.time_axis ? timed : untimed) += input.tensor.size();
  const std::size_t steps = timed == 0 ? 1 : (row.values.size() - untimed) / timed;
  for (std::size_t step = 0; step < steps; ++step) {
    Sample sample = {row.place,
                     {},
                     step + 1 == steps ? row.label : std::nullopt,
                     step == 0 && is_fresh(row, steps)};
    if (sample.label) sample.target = row.target.empty() ? Floats{*row.label} : row.target;
    int start = 0;
    for (const SampleInput& input : inputs_) {
      const Tensor window = window_of(input, steps);
      if (widths.size() > 1 && static_cast<int>(widths[sample.inputs.size()]) != window.size()) {
        refuse("{}: the inputs differ in their count of steps; give each as many", row.place);
      }
      Walk walk = {input.tensor.shape, strides_of(window.shape), start};
      if (input.time_axis) walk.start += static_cast<int>(step) * walk.strides[*input.time_axis];
      Floats values = permuted(row.values, walk.offsets());
      if (const auto& to_real = to_real_[sample.inputs.size()])
        values = concerning(row.place, [&] { return to_real(values); });
      sample.inputs.push_back(std::move(values));
      start += window.size();
    }
    visit(std::move(sample));
  }
}

}  // namespace kilonet::compiler
