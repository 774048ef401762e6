#include "import/tflite/subgraphs.hpp"

#include <algorithm>

#include "builder/loops.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;

Kind kind_of(const tflite::OperatorCode& code) {
  const auto small = static_cast<Kind>(code.small_kind());
  const bool is_circles = std::min(code.kind(), small) < Kind::ADD;
  return is_circles ? std::min(code.kind(), small) : std::max(code.kind(), small);
}

std::string name_of(const tflite::OperatorCode& code) {
  if (kind_of(code) == Kind::CUSTOM) return "CUSTOM " + flatbuffers::GetString(code.custom_name());
  const std::string name = tflite::EnumNameOperatorKind(kind_of(code));
  return name.empty() ? fmt::format("operator {}", static_cast<int>(kind_of(code))) : name;
}

std::string name_of(const tflite::VarHandleOptions& options) {
  const std::string container = flatbuffers::GetString(options.container());
  return (container.empty() ? "" : container + "/") + flatbuffers::GetString(options.shared_name());
}

Values read_plain(const tflite::OperatorCode& code, const OperatorReader& reader,
                  const ModelFile& file) {
  const Kind kind = kind_of(code);
  const std::string name = flatbuffers::GetString(code.custom_name());
  const std::vector<std::string>& allowed = file.custom_names();
  if (kind == Kind::CUSTOM && std::count(allowed.begin(), allowed.end(), name) != 0)
    return reader.custom(name);
  if (const TfliteEntry* const entry = find_entry(kind)) return entry->read(reader);
  refuse("not supported; replace it by what `kilonet ops` lists");
}

}  // namespace

SubgraphReader::Operand SubgraphReader::Scope::get(int index) {
  if (handles.count(index) != 0) return handles[index];
  return tensors.value_of(index);
}

SubgraphReader::Arguments SubgraphReader::Scope::get(
    const flatbuffers::Vector<std::int32_t>* indices, std::size_t skipped) {
  Arguments operands;
  const std::vector<int> all = items(indices);
  for (std::size_t i = skipped; i < all.size(); ++i) operands.push_back(get(all[i]));
  return operands;
}

void SubgraphReader::Scope::set(const flatbuffers::Vector<std::int32_t>* indices,
                                const Arguments& operands) {
  const std::vector<int> all = items(indices);
  if (all.size() != operands.size())
    refuse("it passes {} tensors where {} belong; the file is damaged", operands.size(),
           all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (const auto* value = std::get_if<Value>(&operands[i])) {
      tensors.write(all[i], *value);
    } else {
      handles[all[i]] = std::get<std::string>(operands[i]);
    }
  }
}

const std::string& SubgraphReader::Scope::handle(const tflite::Operator& source) const {
  const std::vector<int> inputs = items(source.inputs());
  if (inputs.empty() || handles.count(inputs[0]) == 0)
    refuse("its first input is no variable; the file is damaged");
  return handles.at(inputs[0]);
}

SubgraphReader::SubgraphReader(const ModelFile& file, Builder& builder)
    : file_(file),
      builder_(builder),
      codes_(items(tflite::GetModel(file.bytes().data())->operator_codes())),
      subgraphs_(items(tflite::GetModel(file.bytes().data())->subgraphs())),
      main_(static_cast<int>(file.subgraph())),
      variables_(builder),
      open_{main_} {
  std::int64_t count = 0;
  for (const tflite::Subgraph* subgraph : subgraphs_) {
    first_tensors_.push_back(to_int(count));
    count += subgraph->tensors() == nullptr ? 0 : subgraph->tensors()->size();
  }
  find_changing_variables();
}

TfliteTensors SubgraphReader::tensors_of(std::size_t subgraph) const {
  return {file_.bytes(), *subgraphs_[subgraph], first_tensors_[subgraph], builder_};
}

void SubgraphReader::read_main(TfliteTensors& tensors, LayerRefusals& refusals) {
  Scope scope = {tensors};
  int index = 0;
  for (const tflite::Operator* source : items(subgraphs_[main_]->operators())) {
    const std::vector<int> outputs = items(source->outputs());
    const SourceLayer layer = {index++, name_of(code_of(*source)),
                               outputs.empty() ? "" : tensors.name_at(outputs[0])};
    builder_.begin(layer);
    if (refusals.attempt(describe(layer), [&] { read(*source, scope); })) continue;
    for (const int output : outputs) tensors.give_up(output);
    open_ = {main_};
  }
  refusals.throw_if_any();
  variables_.finish();
}

const tflite::OperatorCode& SubgraphReader::code_of(const tflite::Operator& source) const {
  if (source.code() >= codes_.size())
    refuse("a layer has operator {}, but there are {}; the file is damaged", source.code(),
           codes_.size());
  return *codes_[source.code()];
}

void SubgraphReader::find_changing_variables() {
  std::set<const tflite::Subgraph*> starts;
  for (const tflite::Subgraph* subgraph : subgraphs_) {
    if (starts.count(subgraph) != 0) continue;
    std::map<int, std::string> handles;
    for (const tflite::Operator* source : items(subgraph->operators())) {
      const auto* once = source->options_as<tflite::CallOnceOptions>();
      if (once != nullptr && static_cast<std::size_t>(once->subgraph()) < subgraphs_.size())
        starts.insert(subgraphs_[once->subgraph()]);
      if (const auto* options = source->options_as<tflite::VarHandleOptions>()) {
        for (const int output : items(source->outputs())) handles[output] = name_of(*options);
      }
      const std::vector<int> inputs = items(source->inputs());
      if (kind_of(code_of(*source)) != Kind::ASSIGN_VARIABLE || inputs.empty()) continue;
      all_may_change_ = all_may_change_ || handles.count(inputs[0]) == 0;
      changing_.insert(handles[inputs[0]]);
    }
  }
}

void SubgraphReader::read(const tflite::Operator& source, Scope& scope) {
  operators_.add_layer();
  builder_.locate(static_cast<int>(reinterpret_cast<const char*>(&source) - file_.bytes().data()));
  const OperatorReader reader(source, scope.tensors, builder_);
  if (!read_control(source, reader, scope))
    reader.write(read_plain(code_of(source), reader, file_));
}

/// False for any other operator.
bool SubgraphReader::read_control(const tflite::Operator& source, const OperatorReader& reader,
                                  Scope& scope) {
  const Kind kind = kind_of(code_of(source));
  if (kind == Kind::VAR_HANDLE) {
    scope.set(source.outputs(), {name_of(reader.options<tflite::VarHandleOptions>())});
  } else if (kind == Kind::READ_VARIABLE) {
    const std::string& name = scope.handle(source);
    reader.write(
        {variables_.read(name, reader.output(), all_may_change_ || changing_.count(name) != 0)});
  } else if (kind == Kind::ASSIGN_VARIABLE) {
    variables_.assign(scope.handle(source), reader.input(1));
  } else if (kind == Kind::CALL_ONCE) {
    variables_.begin_start();
    call(reader.options<tflite::CallOnceOptions>().subgraph(), {});
    variables_.end_start();
  } else if (kind == Kind::IF) {
    const auto& options = reader.options<tflite::IfOptions>();
    const int branch = is_true(reader.input()) ? options.then_subgraph() : options.else_subgraph();
    scope.set(source.outputs(), call(branch, scope.get(source.inputs(), 1)));
  } else if (kind == Kind::WHILE) {
    scope.set(source.outputs(),
              read_while(reader.options<tflite::WhileOptions>(), scope.get(source.inputs())));
  } else {
    return false;
  }
  return true;
}

SubgraphReader::Arguments SubgraphReader::read_while(const tflite::WhileOptions& options,
                                                     Arguments carried) {
  add_rounds(builder_, [&](int /*round*/) {
    const Arguments condition = call(options.condition_subgraph(), carried);
    if (condition.size() != 1 || !std::holds_alternative<Value>(condition[0]))
      refuse("its condition is not one value; the file is damaged");
    if (!is_true(std::get<Value>(condition[0]))) return false;
    carried = call(options.body_subgraph(), carried);
    return true;
  });
  return carried;
}

SubgraphReader::Arguments SubgraphReader::call(int index, const Arguments& arguments) {
  if (static_cast<std::size_t>(index) >= subgraphs_.size())
    refuse("it calls subgraph {}, but there are {}; the file is damaged", index, subgraphs_.size());
  if (!open_.insert(index).second)
    refuse("subgraph {} calls itself in a cycle; export the model again", index);
  require_shallow(static_cast<int>(open_.size()));

  const tflite::Subgraph& subgraph = *subgraphs_[index];
  TfliteTensors tensors = tensors_of(index);
  Scope scope = {tensors};
  std::map<int, Value>& constants = constants_[index];
  for (const auto& [tensor, value] : constants) tensors.write(tensor, value);
  scope.set(subgraph.inputs(), arguments);

  const std::vector<int> given = items(subgraph.inputs());
  std::set<int> computed(given.begin(), given.end());
  for (const tflite::Operator* source : items(subgraph.operators())) {
    builder_.begin(builder_.source());
    concerning(fmt::format("{} in subgraph {}", literal(name_of(code_of(*source))), index),
               [&] { read(*source, scope); });
    for (const int output : items(source->outputs())) computed.insert(output);
    for (const int input : items(source->inputs())) {
      if (input >= 0 && computed.count(input) == 0)
        constants.emplace(input, tensors.value_of(input));
    }
  }
  open_.erase(index);
  return scope.get(subgraph.outputs());
}

}  // namespace kilonet::compiler
