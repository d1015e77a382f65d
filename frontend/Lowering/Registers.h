// Turns reads and writes of registers into SSA values as ops are made.
//
// A read of what an earlier block left gives a placeholder. Once all branches
// exist, `finish` replaces each with the value that reaches it, adding block
// arguments only where a live register merges.

#ifndef WIS_FRONTEND_LOWERING_REGISTERS_H
#define WIS_FRONTEND_LOWERING_REGISTERS_H

#include "frontend/Lowering/Builder.h"

namespace wis::frontend {

class Registers {
public:
  explicit Registers(Builder &builder) : builder(builder) {}

  /// Adds registers that start at zero, and returns the first one's number.
  unsigned add(unsigned count);

  /// A register keeps one width, but holds a value of any type.
  Term read(unsigned index, mlir::Type type);
  void write(unsigned index, mlir::Value value);
  /// The type of what the register holds, or null if it is not known here.
  mlir::Type knownType(unsigned index) const;

  /// Call on entering a block that any other may branch to. A block whose one
  /// predecessor was made just before it needs no call.
  void enterJoin() { ++epoch; }
  /// Call on entering the block after `skipped`, which only a guard avoids.
  void enterAfter(mlir::Block *skipped);

  /// Also erases unreachable blocks. A cf.switch must lead to blocks of its
  /// own. Returns false if it would take more than `maxSteps`.
  [[nodiscard]] bool finish(mlir::Region &body, uint64_t maxSteps);

private:
  friend class Resolver;
  static constexpr unsigned none = ~0U;

  /// A block's last write of a register, or a read that no write precedes.
  struct Access {
    unsigned index;
    /// The register's previous access of the same kind.
    unsigned previous;
    mlir::Block *block;
    mlir::Value value;
  };
  struct Slot {
    mlir::Value value;
    /// `value` holds only while this is the current epoch.
    unsigned epoch = 0;
    unsigned lastWrite = none;
    unsigned lastRead = none;
  };

  Builder &builder;
  std::vector<Slot> slots;
  std::vector<Access> writes;
  std::vector<Access> reads;
  /// Argument N is the value of reads[N].
  mlir::Block placeholders;
  unsigned epoch = 1;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_REGISTERS_H
