#include "frontend/Lowering/Registers.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace wis::frontend {

unsigned Registers::add(unsigned count) {
  slots.resize(slots.size() + count);
  return slots.size() - count;
}

Term Registers::read(unsigned index, Type type) {
  Slot &slot = slots[index];
  if (slot.epoch != epoch) {
    slot.value = placeholders.addArgument(type, builder.location);
    slot.epoch = epoch;
    unsigned previous = std::exchange(slot.lastRead, reads.size());
    reads.push_back({index, previous, builder.getBlock(), slot.value});
  }
  return builder.wrap(slot.value).bitcast(type);
}

void Registers::write(unsigned index, Value value) {
  Slot &slot = slots[index];
  slot.value = value;
  slot.epoch = epoch;
  if (slot.lastWrite != none &&
      writes[slot.lastWrite].block == builder.getBlock()) {
    writes[slot.lastWrite].value = value;
    return;
  }
  unsigned previous = std::exchange(slot.lastWrite, writes.size());
  writes.push_back({index, previous, builder.getBlock(), value});
}

Type Registers::knownType(unsigned index) const {
  const Slot &slot = slots[index];
  return slot.epoch == epoch ? slot.value.getType() : Type();
}

void Registers::enterAfter(Block *skipped) {
  for (const Access &access : llvm::reverse(writes)) {
    if (access.block != skipped)
      break;
    slots[access.index].epoch = 0;
  }
}

/// Finds what reaches each read, one register at a time. A register may merge
/// at the iterated dominance frontier of its writes; those blocks and the
/// writes are its sites, and a read sees the nearest site that dominates it.
class Resolver {
public:
  Resolver(Registers &registers, uint64_t maxSteps)
      : registers(registers), builder(registers.builder), maxSteps(maxSteps),
        replacements(registers.reads.size()) {}

  bool run(Region &body);

private:
  static constexpr unsigned none = Registers::none;

  struct Node {
    Block *block = nullptr;
    Node *dominator = nullptr;
    /// The times at which a walk of the dominator tree enters and leaves it.
    unsigned in = 0, out = 0;
    SmallVector<Node *, 2> predecessors;
    SmallVector<Node *, 2> frontier;
    /// For each argument, what each predecessor passes.
    std::vector<Value> incoming;

    // For the register at hand.
    bool isSite = false;
    bool merges = false;
    Value written;
    Value argument;

    bool dominates(const Node &other) const {
      return in <= other.in && other.out <= out;
    }
  };

  void buildGraph(Region &body);
  void findFrontiers();
  void resolve(const Registers::Slot &slot);
  bool resolveSingleWrite(const Registers::Slot &slot);
  void findSites(const Registers::Slot &slot);
  void indexSites();
  Value atEntry(Node &node, Type type);
  Value atExit(Node &node, Type type);
  Value argumentOf(Node &node, Type type);
  Value convert(Value value, Type type, Block *block, Block::iterator before);
  void passArguments(Node &node);
  void replacePlaceholders();

  Registers &registers;
  Builder &builder;
  uint64_t maxSteps;
  uint64_t steps = 0;
  std::vector<Node> nodes;
  DenseMap<Block *, Node *> nodeOf;
  /// For each read. It may be another placeholder.
  std::vector<Value> replacements;

  Type argumentType;
  std::vector<Node *> sites;
  /// From each time on, the innermost site that the walk is in, or null.
  std::vector<std::pair<unsigned, Node *>> innermost;
  std::vector<Node *> unfilled;
};

void Resolver::buildGraph(Region &body) {
  if (body.hasOneBlock()) {
    nodeOf[&body.front()] = &nodes.emplace_back(Node{&body.front()});
    return;
  }
  DominanceInfo dominance;
  auto &tree = dominance.getDomTree(&body);
  tree.updateDFSNumbers();
  nodes.reserve(body.getBlocks().size());
  SmallVector<Block *> unreachable;
  for (Block &block : body) {
    if (auto *entry = tree.getNode(&block))
      nodeOf[&block] = &nodes.emplace_back(
          Node{&block, nullptr, entry->getDFSNumIn(), entry->getDFSNumOut()});
    else
      unreachable.push_back(&block);
  }
  for (Node &node : llvm::drop_begin(nodes))
    node.dominator = nodeOf[tree.getNode(node.block)->getIDom()->getBlock()];

  for (Block *block : unreachable)
    block->dropAllReferences();
  for (Block *block : unreachable)
    block->erase();
  for (Node &node : nodes)
    for (Block *predecessor : node.block->getPredecessors())
      node.predecessors.push_back(nodeOf[predecessor]);
}

void Resolver::findFrontiers() {
  for (Node &join : nodes)
    for (Node *node : join.predecessors)
      for (; node != join.dominator && ++steps <= maxSteps &&
             (node->frontier.empty() || node->frontier.back() != &join);
           node = node->dominator)
        node->frontier.push_back(&join);
}

Value Resolver::convert(Value value, Type type, Block *block,
                        Block::iterator before) {
  if (value.getType() == type)
    return value;
  builder.setInsertionPoint(block, before);
  return builder.wrap(value).bitcast(type);
}

Value Resolver::argumentOf(Node &node, Type type) {
  if (!node.argument) {
    node.argument = node.block->addArgument(argumentType, builder.location);
    unfilled.push_back(&node);
  }
  return convert(node.argument, type, node.block, node.block->begin());
}

Value Resolver::atExit(Node &node, Type type) {
  auto after = llvm::partition_point(
      innermost, [&](const auto &entry) { return entry.first <= node.in; });
  Node *site = after == innermost.begin() ? nullptr : std::prev(after)->second;
  if (!site)
    return builder.constant(type, 0);
  if (!site->written)
    return argumentOf(*site, type);
  return convert(site->written, type, site->block,
                 std::prev(site->block->end()));
}

Value Resolver::atEntry(Node &node, Type type) {
  if (node.merges)
    return argumentOf(node, type);
  return node.dominator ? atExit(*node.dominator, type)
                        : builder.constant(type, 0);
}

void Resolver::findSites(const Registers::Slot &slot) {
  argumentType = {};
  for (unsigned i = slot.lastWrite; i != none;
       i = registers.writes[i].previous) {
    Node *node = nodeOf.lookup(registers.writes[i].block);
    if (!node)
      continue;
    node->isSite = true;
    node->written = registers.writes[i].value;
    sites.push_back(node);
    // Untyped moves give integers, so a float says more.
    if (!argumentType || isa::isFloatLike(node->written.getType()))
      argumentType = node->written.getType();
  }
  for (size_t next = 0; next < sites.size(); ++next) {
    steps += sites[next]->frontier.size();
    for (Node *join : sites[next]->frontier) {
      join->merges = true;
      if (!std::exchange(join->isSite, true))
        sites.push_back(join);
    }
  }
}

void Resolver::indexSites() {
  llvm::sort(sites, [](Node *a, Node *b) { return a->in < b->in; });
  innermost.clear();
  SmallVector<Node *> open = {nullptr};
  auto closeBefore = [&](unsigned time) {
    while (open.back() && open.back()->out < time) {
      unsigned out = open.pop_back_val()->out;
      innermost.emplace_back(out + 1, open.back());
    }
  };
  for (Node *site : sites) {
    closeBefore(site->in);
    innermost.emplace_back(site->in, site);
    open.push_back(site);
  }
  closeBefore(none);
}

// Compilers write most registers once, before all of their reads.
bool Resolver::resolveSingleWrite(const Registers::Slot &slot) {
  if (slot.lastWrite == none)
    return false;
  const Registers::Access &write = registers.writes[slot.lastWrite];
  Node *site = nodeOf.lookup(write.block);
  if (write.previous != none || !site)
    return false;
  for (unsigned i = slot.lastRead; i != none; i = registers.reads[i].previous) {
    Node *node = nodeOf.lookup(registers.reads[i].block);
    if (!node || node == site || !site->dominates(*node))
      return false;
    replacements[i] = convert(write.value, registers.reads[i].value.getType(),
                              site->block, std::prev(site->block->end()));
  }
  return true;
}

void Resolver::resolve(const Registers::Slot &slot) {
  if (slot.lastRead == none || resolveSingleWrite(slot))
    return;
  findSites(slot);
  indexSites();
  for (unsigned i = slot.lastRead; i != none; i = registers.reads[i].previous)
    if (Node *node = nodeOf.lookup(registers.reads[i].block);
        node && !replacements[i])
      replacements[i] = atEntry(*node, registers.reads[i].value.getType());
  while (!unfilled.empty()) {
    Node *join = unfilled.back();
    unfilled.pop_back();
    steps += join->predecessors.size();
    for (Node *predecessor : join->predecessors)
      join->incoming.push_back(atExit(*predecessor, argumentType));
  }
  for (Node *site : sites) {
    site->isSite = site->merges = false;
    site->written = site->argument = {};
  }
  sites.clear();
}

void Resolver::passArguments(Node &node) {
  if (node.incoming.empty())
    return;
  // The uses of a block are in the order of its predecessors.
  for (auto [edge, use] : llvm::enumerate(node.block->getUses())) {
    SmallVector<Value> values;
    for (size_t i = edge; i < node.incoming.size();
         i += node.predecessors.size())
      values.push_back(node.incoming[i]);
    cast<BranchOpInterface>(use.getOwner())
        .getSuccessorOperands(use.getOperandNumber())
        .append(values);
  }
}

void Resolver::replacePlaceholders() {
  SmallVector<unsigned> chain;
  for (auto [index, value] : llvm::enumerate(replacements)) {
    if (!value)
      continue;
    Value last = value;
    for (BlockArgument copy; (copy = dyn_cast<BlockArgument>(last)) &&
                             copy.getOwner() == &registers.placeholders;
         last = replacements[copy.getArgNumber()])
      chain.push_back(copy.getArgNumber());
    while (!chain.empty())
      replacements[chain.pop_back_val()] = last;
    registers.reads[index].value.replaceAllUsesWith(last);
  }
}

bool Resolver::run(Region &body) {
  buildGraph(body);
  findFrontiers();
  for (const Registers::Slot &slot : registers.slots) {
    if (steps > maxSteps)
      return false;
    resolve(slot);
  }
  for (Node &node : nodes)
    passArguments(node);
  replacePlaceholders();
  return true;
}

bool Registers::finish(Region &body, uint64_t maxSteps) {
  builder.location = builder.getUnknownLoc();
  return Resolver(*this, maxSteps).run(body);
}

} // namespace wis::frontend
