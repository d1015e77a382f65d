#include "frontend/Lowering/SpecialRegisters.h"

#include "frontend/Lowering/Builder.h"

namespace wis::frontend {
namespace {

using isa::Special;

template <Special first>
Term special(Builder &builder, unsigned axis) {
  return builder.make<isa::SpecialOp>(
      builder.getI32Type(),
      static_cast<Special>(static_cast<unsigned>(first) + axis));
}

template <int value>
Term fixed(Builder &builder, unsigned) {
  return builder.word(value);
}

template <isa::Clock which, unsigned shift, unsigned bits>
Term clock(Builder &builder, unsigned) {
  return (builder.make<isa::ClockOp>(builder.getI64Type(), which) >> shift)
      .resize(bits);
}

template <int pattern, bool invert>
Term laneMask(Builder &builder, unsigned) {
  Term mask = builder.word(pattern) << special<Special::LaneId>(builder, 0);
  return invert ? ~mask : mask;
}

struct SpecialRegister {
  llvm::StringLiteral name;
  Term (*read)(Builder &, unsigned axis);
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
     [](Builder &builder, unsigned) { return builder.boolean(false); }},
    // Cooperative groups find the grid's barrier through these.
    {"%envreg1", special<Special::GridWorkspaceHigh>},
    {"%envreg2", special<Special::GridWorkspaceLow>},
};

} // namespace

Term readSpecialRegister(Builder &builder, const Operand &operand) {
  for (const SpecialRegister &entry : table) {
    if (entry.name != operand.text || entry.hasAxes == operand.selector.empty())
      continue;
    unsigned axis = entry.hasAxes ? operand.selector[1] - 'x' : 0;
    if (axis < 3 && operand.selector.size() <= 2)
      return entry.read(builder, axis);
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
