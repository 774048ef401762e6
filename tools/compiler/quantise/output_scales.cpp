#include "quantise/output_scales.hpp"

#include <cmath>
#include <map>

#include "evaluate/meanings.hpp"

namespace kilonet::compiler {
namespace {

/// A tensor that reaches the output by moves alone.
struct OutputPiece {
  /// Where its reader names it.
  TensorId* reading;
  Labels labels;
};

/// A tensor whose values it changes is no longer one of the source model, and loses its view.
class OutputEqualiser {
 public:
  OutputEqualiser(Graph& graph, PortValues& values)
      : graph_(graph), values_(values), readers_(graph.count_readers()) {
    for (Node& node : graph.nodes) writers_[node.output()] = &node;
  }

  void even_out(const OutputPiece& output) {
    for (std::vector<OutputPiece> open = {output}; !open.empty();) {
      const OutputPiece piece = std::move(open.back());
      open.pop_back();
      const std::vector<OutputPiece> sources = sources_behind(piece);
      if (sources.empty()) pieces_.push_back(piece);
      open.insert(open.end(), sources.begin(), sources.end());
    }
    for (const OutputPiece& piece : pieces_) {
      Node* const writer = own_writer(piece);
      const bool takes_gains = writer != nullptr && is_weighted(writer->operation) &&
                               passes_a_gain(*activation_of(writer->operation));
      if (takes_gains) {
        scale_channels(piece, *writer);
      } else if (pieces_.size() > 1) {
        scale_whole(piece);
      }
    }
    for (const auto& [reading, id] : replacements_) *reading = id;
    for (Node& product : products_) {
      const auto reads_it = [&](const Node& node) {
        return std::count(node.inputs.begin(), node.inputs.end(), product.output()) != 0;
      };
      const auto reader = std::find_if(graph_.nodes.begin(), graph_.nodes.end(), reads_it);
      product.source = reader->source;
      graph_.nodes.insert(reader, product);
    }
  }

 private:
  /// Null if anything else reads the piece.
  Node* own_writer(const OutputPiece& piece) const {
    const auto writer = writers_.find(*piece.reading);
    return writer != writers_.end() && readers_[*piece.reading] == 1 ? writer->second : nullptr;
  }

  /// None if the piece ends here. Arithmetic with constants becomes a move on the way.
  std::vector<OutputPiece> sources_behind(const OutputPiece& piece) {
    Node* const writer = own_writer(piece);
    if (writer == nullptr) return {};
    if (const std::optional<ElementGains> arithmetic = element_gains_of({graph_, *writer})) {
      substitute(piece, *arithmetic);
      bypass(*writer, graph_, arithmetic->x);
    }
    if (!moves_values(writer->operation)) return {};
    graph_.tensors[*piece.reading].view.reset();
    std::vector<Labels> indices;
    int count = 0;
    for (const TensorId id : writer->inputs) {
      indices.push_back(labels_from(count, graph_.tensors[id].size()));
      count += graph_.tensors[id].size();
    }
    Labels labels(count, kNoElement);
    auto label = piece.labels.begin();
    for (const int index : moved_labels({graph_, *writer}, indices)) {
      if (labels[index] != kNoElement) return {};  // It repeats an element.
      labels[index] = *label++;
    }
    std::vector<OutputPiece> sources;
    for (TensorId& id : writer->inputs)
      sources.push_back({&id, permuted(labels, indices[sources.size()])});
    return sources;
  }

  void substitute(const OutputPiece& piece, const Gains& by) {
    for (std::size_t i = 0; i < piece.labels.size(); ++i) {
      if (piece.labels[i] == kNoElement) continue;
      values_[piece.labels[i]].substitute(double(by.gains[i % by.gains.size()]),
                                          double(by.offsets[i % by.gains.size()]));
    }
  }

  std::vector<Interval> ranges_of(const OutputPiece& piece, int channels) const {
    std::vector<Interval> ranges(channels);
    for (std::size_t i = 0; i < piece.labels.size(); ++i) {
      if (piece.labels[i] != kNoElement)
        ranges[i % channels].join(values_[piece.labels[i]].values());
    }
    return ranges;
  }

  /// A channel that the output leaves out becomes 0.
  void scale_channels(const OutputPiece& piece, Node& layer) {
    const WeightMatrix matrix = matrices_of({graph_, layer}).front();
    const Floats weights = real_weights({graph_, layer}, matrix);
    const std::vector<Interval> ranges = ranges_of(piece, matrix.channels);
    Gains to_real;
    std::vector<double> spreads;
    std::vector<double> per_unit;
    for (const Interval& range : ranges) {
      const bool centres = activation_of(layer.operation)->is_none() && !range.is_empty();
      const auto middle = centres ? static_cast<float>((range.low + range.high) / 2) : 0;
      double power = 1e-60;
      for (int i = 0; i < matrix.depth; ++i)
        power += std::pow(double(weights[spreads.size() * matrix.depth + i]), 2);
      to_real.offsets.push_back(middle);
      // A float resolves 24 bits of the middle, of which the spread needs 8 at least.
      spreads.push_back(
          std::max(Interval{range.low - double(middle), range.high - double(middle)}.peak(),
                   0x1p-16 * std::abs(double(middle))));
      per_unit.push_back(1 / std::sqrt(power));
    }
    Gains from_real;
    for (const double spread : spreads_with_room(spreads, per_unit)) {
      const std::size_t channel = to_real.gains.size();
      to_real.gains.push_back(static_cast<float>(spread / kOwnLevel));
      from_real.gains.push_back(ranges[channel].is_empty() ? 0 : 1 / to_real.gains.back());
      from_real.offsets.push_back(-to_real.offsets[channel] * from_real.gains.back());
    }
    set_weights(graph_, layer, with_scaled_outputs<double>({graph_, layer}, from_real));
    graph_.tensors[layer.output()].view.reset();
    substitute(piece, to_real);
  }

  /// By a Mul, unless it is near the level already, as probabilities are.
  void scale_whole(const OutputPiece& piece) {
    const auto peak = static_cast<float>(ranges_of(piece, 1)[0].peak());
    const Meanings meanings = meanings_of(graph_, {*piece.reading});
    const bool is_near = meanings.all[meanings.labels[0][0]].is_probability
                             ? peak <= 1
                             : !graph_.updatable && peak > 0.4F && peak <= 1;
    if (peak == 0 || is_near) return;
    const float gain = peak / static_cast<float>(kOwnLevel);
    Tensor scaled = graph_.tensors[*piece.reading];
    scaled.view.reset();
    substitute(piece, {{gain}, {0}});
    if (scaled.data) {
      Floats values = scaled.floats();
      for (float& value : values) value /= gain;
      scaled.set_floats(values);
    } else {
      Tensor factor = scaled;
      factor.shape = with_rank({}, factor.rank());
      factor.set_floats({1 / gain});
      const TensorId constant = graph_.add(factor);
      products_.push_back(
          {{}, {}, op::Binary{op::Binary::Kind::kMul}, {*piece.reading, constant}, {constant + 1}});
    }
    replacements_.emplace_back(piece.reading, graph_.add(scaled));
  }

  Graph& graph_;
  PortValues& values_;
  std::vector<int> readers_;
  std::map<TensorId, Node*> writers_;
  std::vector<OutputPiece> pieces_;
  /// These wait until the graph has been read to the end.
  std::vector<Node> products_;
  std::vector<std::pair<TensorId*, TensorId>> replacements_;
};

}  // namespace

void give_output_own_scales(Graph& graph, std::size_t output, PortValues& values) {
  OutputEqualiser(graph, values)
      .even_out({&graph.outputs[output], values.labels_of(graph.inputs.size() + output)});
}

}  // namespace kilonet::compiler
