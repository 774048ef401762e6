// .onnx files. Most mutations change one field of the Protobuf message.
#include <onnx/onnx_pb.h>

#include "model.hpp"

namespace kilonet::compiler {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// One value of a field.
struct Slot {
  Message* message;
  const FieldDescriptor* field;
  int index;
};

void list_slots(Message& message, std::vector<Slot>& slots) {
  constexpr int kMostNumbers = 8;
  const auto& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_message = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    const int count = field->is_repeated() ? access.FieldSize(message, field) : 1;
    for (int i = 0; i < count && (is_message || i < kMostNumbers); ++i) {
      slots.push_back({&message, field, i});
      if (!is_message) continue;
      list_slots(field->is_repeated() ? *access.MutableRepeatedMessage(&message, field, i)
                                      : *access.MutableMessage(&message, field),
                 slots);
    }
  }
}

std::string text_at(const Slot& slot) {
  const auto& access = *slot.message->GetReflection();
  return slot.field->is_repeated() ? access.GetRepeatedString(*slot.message, slot.field, slot.index)
                                   : access.GetString(*slot.message, slot.field);
}

/// That of another such field, or its own with other bytes or another number in it.
std::string other_text(const Slot& slot, const std::vector<Slot>& slots, Dice& dice) {
  std::string text = text_at(slot);
  if (slot.field->name() == "op_type") {
    static const std::vector<SupportedOperator> operators = supported_operators();
    while (true) {
      const SupportedOperator& other = operators[dice.below(operators.size())];
      if (other.format == "onnx") return other.name;
    }
  }
  if (slot.field->name() == "raw_data" && text.size() >= 8) {
    dice.below(2) == 0 ? detail::store(text.data(), dice.below(text.size() / 8), dice.integer())
                       : detail::store(text.data(), dice.below(text.size() / 4), dice.real());
    return text;
  }
  while (true) {
    const Slot& other = slots[dice.below(slots.size())];
    if (other.field == slot.field) return text_at(other);
  }
}

/// Gives the slot another value, or its list one more.
void change(const Slot& slot, const std::vector<Slot>& slots, Dice& dice) {
  using Access = google::protobuf::Reflection;
  const Access& access = *slot.message->GetReflection();
  const auto set = [&](auto value, auto single, auto listed, auto added) {
    if (!slot.field->is_repeated()) return (access.*single)(slot.message, slot.field, value);
    if (dice.below(5) == 0) return (access.*added)(slot.message, slot.field, value);
    (access.*listed)(slot.message, slot.field, slot.index, value);
  };
  const FieldDescriptor::CppType type = slot.field->cpp_type();
  if (type == FieldDescriptor::CPPTYPE_INT64) {
    set(dice.integer(), &Access::SetInt64, &Access::SetRepeatedInt64, &Access::AddInt64);
  } else if (type == FieldDescriptor::CPPTYPE_INT32) {
    set(dice.below(24), &Access::SetInt32, &Access::SetRepeatedInt32, &Access::AddInt32);
  } else if (type == FieldDescriptor::CPPTYPE_FLOAT) {
    set(dice.real(), &Access::SetFloat, &Access::SetRepeatedFloat, &Access::AddFloat);
  } else if (type == FieldDescriptor::CPPTYPE_STRING) {
    set(other_text(slot, slots, dice), &Access::SetString, &Access::SetRepeatedString,
        &Access::AddString);
  }
}

void remove(const Slot& slot) {
  const auto& access = *slot.message->GetReflection();
  if (!slot.field->is_repeated()) return access.ClearField(slot.message, slot.field);
  for (int i = slot.index + 1; i < access.FieldSize(*slot.message, slot.field); ++i)
    access.SwapElements(slot.message, slot.field, i - 1, i);
  access.RemoveLast(slot.message, slot.field);
}

/// Leaves only one output, so that a run spends its time on few layers.
void keep_one_output(onnx::GraphProto& graph, Dice& dice) {
  if (graph.output_size() < 2) return;
  graph.mutable_output()->SwapElements(0, dice.below(graph.output_size()));
  graph.mutable_output()->DeleteSubrange(1, graph.output_size() - 1);
}

}  // namespace

void fuzz(const std::string& bytes) { compile_file(file_of(bytes)); }

}  // namespace kilonet::compiler

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  using namespace kilonet::compiler;
  Dice dice(seed);
  onnx::ModelProto model;
  std::vector<Slot> slots;
  if (dice.below(8) != 0 && model.ParseFromArray(data, static_cast<int>(size)))
    list_slots(model, slots);
  if (slots.empty()) return LLVMFuzzerMutate(data, size, most);
  const Slot& slot = slots[dice.below(slots.size())];
  dice.below(5) == 0 ? remove(slot) : change(slot, slots, dice);
  if (dice.below(8) == 0) keep_one_output(*model.mutable_graph(), dice);
  return put_mutant(model.SerializeAsString(), data, size, most);
}
