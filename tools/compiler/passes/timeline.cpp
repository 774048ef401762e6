#include "passes/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "passes/one_step.hpp"
#include "passes/source_views.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// The runs of both. Each includes the last run of a window, unless that has no set length.
Cadence shared_by(Cadence a, Cadence b) {
  if (a.first < b.first) std::swap(a, b);
  const int period = to_int(std::lcm<std::int64_t>(a.period, b.period));
  for (int run = a.first; run < a.first + period; run += a.period) {
    if (b.includes(run)) return {run, period};
  }
  refuse("its inputs never come in the same run; give the window's length by --input-shape");
}

}  // namespace

Timeline::Timeline(Graph graph, const Timing& timing, const StreamOptions& options)
    : graph_(std::move(graph)), timing_(timing), options_(options) {
  for (const TensorId id : timing.inputs) set_series(id, {timing.axis, timing.steps}, {});
  for (const State& state : graph_.states) evolving_.insert(state.before);
}

Streamed Timeline::one_step() {
  const std::size_t own_states = graph_.states.size();
  try {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      blamed_ = node.source;
      visit(node);
      graph_.nodes.push_back(std::move(node));
    }
    for (const TensorId id : graph_.outputs) require_all_steps(id);
  } catch (const Refusal& refusal) {
    refuse("{}: {}", describe(blamed_), refusal.what());
  }
  for (const State& state : graph_.states) {
    if (series_.count(state.after) != 0) refuse("a state has the time axis; {}", kWithoutStream);
  }
  const auto is_for_the_window = [&](TensorId id) { return series_.count(id) == 0; };
  if (recurs_ && std::any_of(graph_.outputs.begin(), graph_.outputs.end(), is_for_the_window))
    starts_afresh();
  const bool waits = graph_.states.size() > own_states ||
                     std::any_of(graph_.tensors.begin(), graph_.tensors.end(),
                                 [](const Tensor& tensor) { return tensor.cadence.skips_runs(); });
  return {std::move(graph_), timing_.steps, timing_.axis, waits, options_.reset_period};
}

void Timeline::visit(Node& node) {
  const auto timed = std::find_if(node.inputs.begin(), node.inputs.end(),
                                  [&](TensorId id) { return series_.count(id) != 0; });
  if (is_one_of<op::Recurrent>(node.operation)) return recur(node);
  if (timed == node.inputs.end()) return pass_untimed(node);

  const TimeSeries series = series_[*timed];
  Shape whole = graph_.tensors[*timed].shape;
  whole[series.axis] = series.steps;
  SlidingWindow* const window = window_of(node.operation);
  if (window != nullptr && series.axis > 0 && series.axis + 1 < static_cast<int>(whole.size())) {
    WindowAxis& along_time = series.axis == 1 ? window->rows : window->columns;
    if (!along_time.is_pointwise()) return slide(node, along_time);
  }
  for (const TensorId id : node.inputs) {
    if (series_.count(id) != 0 && series_[id].zeros.steps > 0 &&
        !is_one_of<op::Reshape, op::Transpose>(node.operation))
      refuse_padding(series_[id].zeros.cause);
  }
  if (auto* slice = std::get_if<op::Slice>(&node.operation))
    return crop(node, slice->spans[series.axis]);
  const std::optional<int> axis = for_one_step(node.operation, whole, series.axis);
  if (const auto* padding = std::get_if<op::Pad>(&node.operation); padding != nullptr && !axis)
    return pad(node, op::Pad(*padding));
  if (!axis) return join(node);
  if (is_one_of<op::Binary, op::Concat>(node.operation)) {
    if (!combine(node)) join(node);
    return;
  }
  weighs_steps_ = weighs_steps_ || is_weighted(node.operation);
  TimeSeries moved = series;
  moved.axis = *axis;
  set_series(node.output(), moved, cadence_of(*timed));
}

void Timeline::pass_untimed(const Node& node) {
  Cadence cadence;
  for (const TensorId id : node.inputs) {
    cadence = shared_by(cadence, cadence_of(id));
    if (evolving_.count(id) != 0) evolving_.insert(node.output());
  }
  graph_.tensors[node.output()].cadence = cadence;
}

/// It runs from the reset on, and its last step comes with the window's.
void Timeline::recur(Node& node) {
  TensorId& input = node.inputs[0];
  if (series_.count(input) == 0 || series_[input].axis != 1)
    refuse("its steps are not those of an input, so it cannot stream; {}", kWithoutStream);
  slides_ = recurs_ = true;
  const TimeSeries series = series_[input];
  require_all_steps(input);
  const Cadence cadence = ending_with_window(input, series.steps - 1);
  read_through_ring(node, input, ring_window(input, {0, 1}, cadence));
  for (const TensorId id : node.outputs) {
    graph_.tensors[id].cadence = cadence;
    evolving_.insert(id);
  }
  if (std::get<op::Recurrent>(node.operation).sequence)
    set_series(node.output(), {1, series.steps, true, {series.steps, node.source, true}}, cadence);
}

/// Only a layer with a window can take the zeros, from its ring.
void Timeline::pad(Node& node, const op::Pad& pad) {
  const Tensor& input = graph_.tensors[node.inputs[0]];
  TimeSeries out = series_[node.inputs[0]];
  if (pad.after[out.axis] > 0 || pad.value != static_cast<float>(input.zero_point()))
    refuse_padding(node.source);
  out.zeros = {pad.before[out.axis], node.source};
  out.steps += out.zeros.steps;
  out.start = {out.start.steps + out.zeros.steps,
               out.start.steps > 0 ? out.start.cause : node.source, out.start.is_recurrent};
  std::get<op::Pad>(node.operation).before[out.axis] = 0;
  const Cadence before = cadence_of(node.inputs[0]);
  set_series(node.output(), out, before);
  if (graph_.tensors[node.output()].shape == input.shape) node.operation = op::Reshape{input.shape};
}

/// Padding before the window is what a ring holds at first. That of a pooling does not count.
void Timeline::slide(Node& node, WindowAxis& window) {
  slides_ = true;
  TensorId& input = node.inputs[0];
  const TimeSeries in = series_[input];
  const detail::Slide slide = window.slide;
  const int steps = graph_.tensors[node.output()].shape[in.axis];
  const int padding = slide.padding + in.zeros.steps;
  if (steps == 1 && in.zeros.steps == 0 && !detail::is_padded(slide, in.steps, steps))
    return join(node);
  if (steps == 1 || padding >= slide.span() ||
      (slide.padding > 0 && is_one_of<op::Pool>(node.operation)))
    refuse_padding(in.zeros.steps > 0 ? in.zeros.cause
                   : in.end.steps > 0 ? in.end.cause
                                      : node.source);

  TimeSeries out = {in.axis, steps, true, in.start, in.end};
  out.start.steps =
      std::min(detail::divide_up(in.start.steps + slide.padding, slide.stride), steps);
  if (in.start.steps == 0) out.start.cause = node.source;
  out.end.steps = 0;
  while (out.end.steps < steps &&
         slide.origin(steps - 1 - out.end.steps) + slide.span() > in.steps - in.end.steps)
    ++out.end.steps;
  if (in.end.steps == 0) out.end.cause = node.source;

  const Cadence before = cadence_of(input);
  const Cadence cadence = {
      to_int(before.first + std::int64_t{slide.span() - 1 - padding} * before.period),
      to_int(std::int64_t{before.period} * slide.stride)};
  read_through_ring(node, input, {slide.span(), slide.dilation, slide.size, cadence});
  window = {{slide.size}};
  set_series(node.output(), out, cadence);
}

/// A range of steps is the same stream under other numbers. A single step has no time axis.
void Timeline::crop(Node& node, Span& span) {
  TensorId& input = node.inputs[0];
  const TimeSeries in = series_[input];
  const auto [start, step, count] = span;
  if (count > 1 && step < 1) return join(node);
  // Of an open length, only the steps before any padding at the end are known, and the last.
  const int real_steps = in.steps - in.end.steps;
  if (count == 1 ? start + 1 < in.steps : start > 0 || start + count * step < real_steps)
    require_length();
  span = {0, 1, 1};
  const Cadence before = cadence_of(input);
  if (count > 1) {
    TimeSeries out = {in.axis, count, in.has_slid, in.start, in.end};
    out.start.steps = std::clamp(detail::divide_up(in.start.steps - start, step), 0, count);
    out.end.steps = std::clamp(
        count - detail::divide_up(std::max(in.steps - in.end.steps - start, 0), step), 0, count);
    return set_series(node.output(), out,
                      {before.first + start * before.period, before.period * step});
  }

  // After a recurrent layer, the last step is the output so far. Without a length, it is each step
  // that has no padding behind it.
  const bool is_last = start + 1 == in.steps;
  const bool so_far = is_last && in.start.is_recurrent;
  const int first = so_far ? 0 : is_last && options_.length_is_open ? in.start.steps : start;
  require_no_edge_effect(so_far ? EdgeEffect{} : in.start, in, {start, start + 1});
  Cadence cadence = ending_with_window(input, start);
  cadence.first += first * cadence.period;
  read_through_ring(node, input, ring_window(input, {first, first + 1}, cadence));
  graph_.tensors[node.output()].cadence = cadence;
  evolving_.insert(node.output());
}

/// Steps of one number meet, so those that come early wait. False if the operands have no such
/// steps.
bool Timeline::combine(Node& node) {
  std::optional<TimeSeries> out;
  Cadence cadence;
  for (const TensorId id : node.inputs) {
    if (series_.count(id) == 0) continue;
    const TimeSeries& series = series_[id];
    if (!out) {
      out = series;
      cadence = cadence_of(id);
    }
    if (series.axis != out->axis || cadence_of(id).period != cadence.period) return false;
    cadence.first = std::max(cadence.first, cadence_of(id).first);
    out->has_slid = out->has_slid || series.has_slid;
    if (series.start.steps > out->start.steps || series.start.is_recurrent)
      out->start = series.start;
    if (series.end.steps > out->end.steps) out->end = series.end;
  }
  for (const TensorId id : node.inputs) {
    if (series_.count(id) == 0 &&
        (graph_.tensors[id].shape[out.value().axis] != 1 || evolving_.count(id) != 0))
      return false;
  }
  for (TensorId& id : node.inputs) {
    if (series_.count(id) != 0) read_through_ring(node, id, ring_window(id, {0, 1}, cadence));
  }
  set_series(node.output(), out.value(), cadence);
  return true;
}

/// The layer gets whole windows, from the first that is full.
void Timeline::join(Node& node) {
  Cadence cadence = {timing_.steps - 1, 1};
  for (const TensorId id : node.inputs)
    cadence.period = to_int(std::lcm<std::int64_t>(cadence.period, cadence_of(id).period));
  for (TensorId& id : node.inputs) {
    if (series_.count(id) == 0) continue;
    const TimeSeries series = series_[id];
    if (series.zeros.steps > 0) refuse_padding(series.zeros.cause);
    if (!series.has_slid && !early_join_) early_join_ = node;
    require_no_edge_effect(series.start, series, {0, series.steps});
    require_length();
    read_through_ring(node, id, ring_window(id, {0, series.steps}, cadence));
  }
  graph_.tensors[node.output()].cadence = cadence;
  evolving_.insert(node.output());
}

void Timeline::set_series(TensorId id, const TimeSeries& series, Cadence cadence) {
  series_[id] = series;
  evolving_.erase(id);
  graph_.tensors[id].shape[series.axis] = 1;
  graph_.tensors[id].cadence = cadence;
  std::optional<SourceView>& view = graph_.tensors[id].view;
  if (view)
    view = one_step_of(*view, series.steps, strides_of(graph_.tensors[id].shape)[series.axis]);
}

/// The tensor's cadence, put off until this step comes with the window's last.
Cadence Timeline::ending_with_window(TensorId id, int step) const {
  const Cadence own = cadence_of(id);
  return options_.length_is_open ? own : Cadence{timing_.steps - 1 - step * own.period, own.period};
}

/// For these steps of a tensor in the cadence's first run.
RingWindow Timeline::ring_window(TensorId id, Range steps, Cadence cadence) const {
  const Cadence own = cadence_of(id);
  const int latest = (cadence.first - own.first) / own.period;
  return {latest - steps.begin + 1, 1, steps.size(), cadence};
}

/// A step that is read in its own run needs no ring.
void Timeline::read_through_ring(Node& node, TensorId& input, const RingWindow& ring) {
  if (ring.length > 1 || !cadence_of(input).includes(ring.cadence.first))
    input = add_ring(graph_, node.source, input, series_[input].axis, ring);
}

/// Lets each window start with a reset, if it may. Returns whether each does.
bool Timeline::starts_afresh() {
  if (options_.may_reset && !options_.length_is_open) options_.reset_period = timing_.steps;
  return options_.reset_period == timing_.steps;
}

/// If each window starts with a reset, only its end can differ.
void Timeline::require_no_edge_effect(const EdgeEffect& start, const TimeSeries& series,
                                      Range steps) {
  if (steps.end > series.steps - series.end.steps) refuse_padding(series.end.cause);
  if (steps.begin >= start.steps || starts_afresh()) return;
  met_edge_effect_ = true;
  const std::string reader = describe(std::exchange(blamed_, start.cause));
  refuse("it {} each window, and {} works across time steps that depend on that; {}{}",
         start.is_recurrent ? "starts afresh in" : "pads the start of", reader,
         options_.length_is_open ? "give its length by --input-shape, or "
                                 : fmt::format("give --reset-every {}, or ", timing_.steps),
         kWithoutStream);
}

/// For a reader that takes the stream from its reset on.
void Timeline::require_all_steps(TensorId id) {
  if (series_.count(id) == 0) return;
  const TimeSeries& series = series_[id];
  if (series.zeros.steps > 0) refuse_padding(series.zeros.cause);
  require_no_edge_effect({}, series, {0, series.steps});
}

void Timeline::require_length() const {
  if (!options_.length_is_open) return;
  refuse("it works across time steps, whose count is open; give it by --input-shape");
}

void Timeline::refuse_padding(const SourceLayer& layer) {
  met_edge_effect_ = true;
  blamed_ = layer;
  refuse(
      "it pads the window in time, where a stream has real steps; train it without that padding, "
      "or {}",
      kWithoutStream);
}

}  // namespace kilonet::compiler
