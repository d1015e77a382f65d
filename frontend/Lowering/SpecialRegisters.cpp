#include "frontend/Lowering/SpecialRegisters.h"

#include "frontend/Lowering/FunctionLowering.h"

namespace wis::frontend {
namespace {

using isa::Special;

template <Special first>
Term special(FunctionLowering &function, unsigned axis) {
  return function.builder.make<isa::SpecialOp>(
      function.builder.getI32Type(),
      static_cast<Special>(static_cast<unsigned>(first) + axis));
}

template <int value>
Term fixed(FunctionLowering &function, unsigned) {
  return function.builder.word(value);
}

template <isa::Clock which, unsigned shift, unsigned bits>
Term clock(FunctionLowering &function, unsigned) {
  return (function.builder.make<isa::ClockOp>(function.builder.getI64Type(),
                                              which) >>
          shift)
      .resize(bits);
}

template <int pattern, bool invert>
Term laneMask(FunctionLowering &function, unsigned) {
  Term mask = function.builder.word(pattern)
              << special<Special::LaneId>(function, 0);
  return invert ? ~mask : mask;
}

Term reservedShared(FunctionLowering &function, unsigned) {
  return function.builder.make<isa::AddressOfOp>(
      function.builder.getI32Type(), function.module.reservedShared());
}

struct SpecialRegister {
  llvm::StringLiteral name;
  Term (*read)(FunctionLowering &, unsigned axis);
  bool hasAxes = false;
};

constexpr SpecialRegister table[] = {
    {"%tid", special<Special::ThreadIdX>, true},
    {"%ntid", special<Special::BlockDimX>, true},
    {"%ctaid", special<Special::BlockIdX>, true},
    {"%nctaid", special<Special::GridDimX>, true},
    {"%laneid", special<Special::LaneId>},
    {"%warpid", special<Special::SubgroupId>},
    {"%nwarpid", fixed<64>},
    {"%smid", special<Special::ProcessorId>},
    {"%nsmid", special<Special::ProcessorCount>},
    {"%lanemask_eq", laneMask<1, false>},
    {"%lanemask_ge", laneMask<-1, false>},
    {"%lanemask_lt", laneMask<-1, true>},
    {"%lanemask_gt", laneMask<-2, false>},
    {"%lanemask_le", laneMask<-2, true>},
    {"%clock", clock<isa::Clock::Cycles, 0, 32>},
    {"%clock_hi", clock<isa::Clock::Cycles, 32, 32>},
    {"%clock64", clock<isa::Clock::Cycles, 0, 64>},
    {"%globaltimer", clock<isa::Clock::Nanoseconds, 0, 64>},
    {"%globaltimer_lo", clock<isa::Clock::Nanoseconds, 0, 32>},
    {"%globaltimer_hi", clock<isa::Clock::Nanoseconds, 32, 32>},
    {"%dynamic_smem_size", special<Special::DynamicSharedBytes>},
    {"%total_smem_size", special<Special::TotalSharedBytes>},
    {"%clusterid", special<Special::BlockIdX>, true},
    {"%nclusterid", special<Special::GridDimX>, true},
    {"%cluster_ctaid", fixed<0>, true},
    {"%cluster_nctaid", fixed<1>, true},
    {"%cluster_ctarank", fixed<0>},
    {"%cluster_nctarank", fixed<1>},
    {"%is_explicit_cluster",
     [](FunctionLowering &function, unsigned) {
       return function.builder.boolean(false);
     }},
    // Where cooperative groups keep the barriers of the grid and of large
    // tiles.
    {"%envreg1", special<Special::GridWorkspaceHigh>},
    {"%envreg2", special<Special::GridWorkspaceLow>},
    {"%reserved_smem_offset_1", reservedShared},
};

} // namespace

Term readSpecialRegister(FunctionLowering &function, const Operand &operand) {
  for (const SpecialRegister &entry : table) {
    if (entry.name != operand.text || entry.hasAxes == operand.selector.empty())
      continue;
    unsigned axis = entry.hasAxes ? operand.selector[1] - 'x' : 0;
    if (axis < 3 && operand.selector.size() <= 2)
      return entry.read(function, axis);
  }
  return {};
}

std::vector<std::string> specialRegisterNames() {
  std::vector<std::string> names;
  for (const SpecialRegister &entry : table)
    names.push_back(entry.name.str());
  return names;
}

} // namespace wis::frontend
