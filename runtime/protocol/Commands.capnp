# What a client queues for its executor. CommandQueue.h gives each command's meaning.
@0xd3a1c56e92b7f041;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("wis::wire");

struct Strided {
  address @0 :UInt64;
  rowPitch @1 :UInt64;
  slicePitch @2 :UInt64;
}

struct Extent {
  rowBytes @0 :UInt64;
  rows @1 :UInt64;
  slices @2 :UInt64;
}

struct Command {
  stream @0 :UInt32;

  union {
    signal @1 :Void;
    launch :group {
      kernel @2 :UInt32;
      gridX @3 :UInt32;
      gridY @4 :UInt16;
      gridZ @5 :UInt16;
      blockX @6 :UInt16;
      blockY @7 :UInt16;
      blockZ @8 :UInt16;
      dynamicSharedBytes @9 :UInt32;
      cooperative @10 :Bool;
      globals @11 :UInt64;
      params @12 :Data;
      gridWorkspace @30 :UInt64;
    }
    copy :group {
      to @13 :Strided;
      from @14 :Strided;
      extent @15 :Extent;
    }
    fill :group {
      to @16 :Strided;
      extent @17 :Extent;
      pattern @18 :UInt32;
      patternBytes @19 :UInt8;
    }
    write :group {
      to @20 :UInt64;
      bytes @21 :Data;
    }
    record :group {
      event @22 :UInt32;
      timed @23 :Bool;
    }
    waitEvent @24 :UInt32;
    hold @25 :Void;
    release @26 :Void;

    # These two belong to no stream.
    destroyEvent @27 :UInt32;
    elapsed :group {
      start @28 :UInt32;
      end @29 :UInt32;
    }
  }
}
