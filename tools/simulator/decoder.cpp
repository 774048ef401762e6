#include "decoder.hpp"

#include <capstone/capstone.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <stdexcept>

namespace kilonet::simulator {
namespace {

static_assert(ARM_REG_INVALID == 0 && ARM_REG_ENDING <= Instruction::Registers{}.size());

bool is_any(const cs_insn& insn, std::initializer_list<unsigned> ids) {
  return std::find(ids.begin(), ids.end(), insn.id) != ids.end();
}

bool loads_one(const cs_insn& insn) {
  return is_any(insn, {ARM_INS_LDR, ARM_INS_LDRB, ARM_INS_LDRH, ARM_INS_LDRSB, ARM_INS_LDRSH,
                       ARM_INS_LDREX, ARM_INS_VLDR});
}

bool stores_one(const cs_insn& insn) {
  return is_any(insn, {ARM_INS_STR, ARM_INS_STRB, ARM_INS_STRH, ARM_INS_STREX, ARM_INS_VSTR});
}

bool multiply_adds_floats(const cs_insn& insn) {
  return is_any(insn, {ARM_INS_VMLA, ARM_INS_VMLS, ARM_INS_VNMLA, ARM_INS_VNMLS, ARM_INS_VFMA,
                       ARM_INS_VFMS, ARM_INS_VFNMA, ARM_INS_VFNMS});
}

bool computes_float(const cs_insn& insn) {
  return multiply_adds_floats(insn) ||
         is_any(insn, {ARM_INS_VADD, ARM_INS_VSUB, ARM_INS_VMUL, ARM_INS_VNMUL, ARM_INS_VCVT,
                       ARM_INS_VCVTR, ARM_INS_VDIV, ARM_INS_VSQRT});
}

bool is_double(const cs_arm_op& op) {
  return op.type == ARM_OP_REG && op.reg >= ARM_REG_D0 && op.reg <= ARM_REG_D31;
}

bool has_register_offset(const cs_arm& arm) {
  return std::any_of(arm.operands, arm.operands + arm.op_count, [](const cs_arm_op& op) {
    return op.type == ARM_OP_MEM && op.mem.index != ARM_REG_INVALID;
  });
}

bool writes_pc(const cs_arm& arm) {
  return std::any_of(arm.operands, arm.operands + arm.op_count, [](const cs_arm_op& op) {
    return op.type == ARM_OP_REG && op.reg == ARM_REG_PC && (op.access & CS_AC_WRITE) != 0;
  });
}

/// Words moved by a register list that starts at operand `first`.
unsigned list_words(const cs_arm& arm, int first) {
  unsigned words = 0;
  for (int i = first; i < arm.op_count; ++i) words += is_double(arm.operands[i]) ? 2U : 1U;
  return words;
}

unsigned base_cycles(const cs_insn& insn, Core core) {
  const cs_arm& arm = insn.detail->arm;
  if (loads_one(insn) || stores_one(insn)) {
    if (is_double(arm.operands[0])) return 3;
    const bool buffered = core == Core::kCortexM4 && stores_one(insn) && insn.id != ARM_INS_VSTR &&
                          !has_register_offset(arm);
    return buffered ? 1 : 2;
  }
  if (is_any(insn, {ARM_INS_LDRD, ARM_INS_STRD})) return 3;
  if (is_any(insn, {ARM_INS_PUSH, ARM_INS_POP, ARM_INS_VPUSH, ARM_INS_VPOP}))
    return 1 + list_words(arm, 0);
  if (is_any(insn, {ARM_INS_LDM, ARM_INS_LDMDB, ARM_INS_STM, ARM_INS_STMDB, ARM_INS_VLDMIA,
                    ARM_INS_VLDMDB, ARM_INS_VSTMIA, ARM_INS_VSTMDB}))
    return 1 + list_words(arm, 1);
  if (is_any(insn, {ARM_INS_SDIV, ARM_INS_UDIV})) return 7;  // Silicon takes 2 to 12, by operand.
  if (multiply_adds_floats(insn)) return 3;
  if (is_any(insn, {ARM_INS_VDIV, ARM_INS_VSQRT})) return 14;
  if (insn.id == ARM_INS_VMOV && arm.op_count > 2) return 2;
  return is_any(insn, {ARM_INS_TBB, ARM_INS_TBH}) ? 2 : 1;
}

unsigned refill_cycles(const cs_insn& insn, Core core) {
  if (is_any(insn, {ARM_INS_B, ARM_INS_CBZ, ARM_INS_CBNZ, ARM_INS_BX, ARM_INS_BLX}))
    return core == Core::kCortexM4 ? 2 : 1;
  return is_any(insn, {ARM_INS_BL, ARM_INS_TBB, ARM_INS_TBH}) || writes_pc(insn.detail->arm) ? 2
                                                                                             : 0;
}

void add_registers(Instruction& out, const cs_insn& insn) {
  const cs_arm& arm = insn.detail->arm;
  const bool writes_first =
      !stores_one(insn) && !is_any(insn, {ARM_INS_STRD, ARM_INS_CMP, ARM_INS_CMN, ARM_INS_TST,
                                          ARM_INS_TEQ, ARM_INS_CBZ, ARM_INS_CBNZ});
  const bool reads_first = is_any(insn, {ARM_INS_VSTR, ARM_INS_VCMP, ARM_INS_VCMPE});
  for (int i = 0; i < arm.op_count; ++i) {
    const cs_arm_op& op = arm.operands[i];
    if (op.type == ARM_OP_MEM) {
      out.address_registers.set(op.mem.base);
      if (op.mem.index != ARM_REG_INVALID) out.address_registers.set(op.mem.index);
    } else if (op.type == ARM_OP_REG) {
      const auto number = static_cast<std::size_t>(op.reg);
      if (i == 0 && writes_first) out.result = number;
      if (i > 0 || reads_first) out.sources.set(number);
    }
  }
}

Instruction describe(const cs_insn& insn, Core core) {
  const cs_arm& arm = insn.detail->arm;
  Instruction out;
  out.bytes = insn.size;
  out.cycles = base_cycles(insn, core);
  out.refill = refill_cycles(insn, core);
  out.single_load = loads_one(insn) && !is_double(arm.operands[0]);
  out.single_store = stores_one(insn) && !is_double(arm.operands[0]);
  out.allows_unaligned =
      core == Core::kCortexM4 &&
      is_any(insn, {ARM_INS_LDR, ARM_INS_LDRH, ARM_INS_LDRSH, ARM_INS_STR, ARM_INS_STRH});
  out.writes_back = arm.writeback;
  out.direct_branch = insn.id == ARM_INS_B;
  out.if_then = insn.id == ARM_INS_IT;
  out.float_arithmetic = computes_float(insn);
  add_registers(out, insn);
  return out;
}

}  // namespace

Decoder::Decoder(Core core) : core_(core) {
  const auto mode = static_cast<cs_mode>(CS_MODE_THUMB | CS_MODE_MCLASS);
  if (const cs_err error = cs_open(CS_ARCH_ARM, mode, &capstone_); error != CS_ERR_OK)
    throw std::runtime_error(cs_strerror(error));
  cs_option(capstone_, CS_OPT_DETAIL, CS_OPT_ON);
}

Decoder::~Decoder() { cs_close(&capstone_); }

Instruction Decoder::decode(std::uint32_t code) const {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&code);
  cs_insn* decoded = nullptr;
  if (cs_disasm(capstone_, bytes, sizeof code, 0, 1, &decoded) == 0) {
    Instruction unknown;
    unknown.bytes = (code & 0xF800) >= 0xE800 ? 4 : 2;
    return unknown;
  }
  const auto release = [](cs_insn* insn) { cs_free(insn, 1); };
  const std::unique_ptr<cs_insn, decltype(release)> owner(decoded, release);
  return describe(*owner, core_);
}

}  // namespace kilonet::simulator
