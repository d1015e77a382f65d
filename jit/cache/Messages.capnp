# What the server and a compile worker say to each other. A cache entry holds a Reply.
@0x9d835779f71eab22;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("wis::jit::schema");

struct Request {
  target @0 :Text;
  fence @1 :Bool;
  blob @2 :Data;  # Absent when only the toolchain is asked for.
  lineInfo @3 :Bool;
  specialisation @4 :List(UInt32);
}

struct Reply {
  toolchain @0 :Text;
  union {
    error @1 :Text;
    kernel :group {
      entry @2 :Text;
      image @3 :Data;
      paramBytes @4 :UInt32;
      staticSharedBytes @5 :UInt32;
      localBytes @6 :UInt32;
      spillBytes @7 :UInt32;
      registers @8 :UInt32;
      overlaps @9 :Bool;
    }
  }
}
