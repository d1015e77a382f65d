# The calls that wait for an answer: from a client to wisd, and from wisd to an executor.
# A failure is an exception whose text carries a Status (Rpc.h).
@0xb84e1f7a6c2d9053;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("wis::wire");

const protocolVersion :UInt32 = 1;

interface Handle {}
# Carries a file descriptor.

struct Range {
  base @0 :UInt64;
  size @1 :UInt64;
}

struct DeviceInfo {
  struct Attribute {
    key @0 :Int32;
    value @1 :Int32;
  }
  kind @0 :Text;
  name @1 :Text;
  target @2 :Text;
  uuid @3 :Data;
  memoryBytes @4 :UInt64;
  architecture @5 :UInt32;
  multiprocessors @6 :UInt32;
  maxSharedBytes @7 :UInt32;
  cudaAttributes @8 :List(Attribute);
  peerGroup @9 :UInt32;
}

struct DeviceList {
  devices @0 :List(DeviceInfo);
}

struct Window {
  base @0 :UInt64;
  hostBytes @1 :UInt64;
  arenaBytes @2 :UInt64;
  devices @3 :UInt32;
}

struct MemoryUse {
  freeBytes @0 :UInt64;
  totalBytes @1 :UInt64;
}

struct KernelResources {
  registers @0 :UInt32;
  staticSharedBytes @1 :UInt32;
  localBytes @2 :UInt32;
  maxThreads @3 :UInt32;
}

struct ServerStatus {
  struct Executor {
    kind @0 :Text;
    pid @1 :Int32;
  }
  struct Tenant {
    pid @0 :Int32;
    kind @1 :Text;
    deviceBytes @2 :UInt64;
    pinnedBytes @3 :UInt64;
  }
  pid @0 :Int32;
  version @1 :Text;
  executors @2 :List(Executor);
  tenants @3 :List(Tenant);
}

interface Daemon {
  # `status` and `stop` stay as they are in every version, so that any client can replace a server.
  status @0 () -> ServerStatus;
  stop @1 ();

  describe @2 (version :UInt32, kind :Text) -> DeviceList;

  attach @3 (version :UInt32, kind :Text, devices :List(UInt32), above :UInt64)
      -> (tenant :Tenant, window :Window, channel :Handle);
  # The window starts at or after `above`. A client that cannot reserve it attaches again.
}

interface Tenant {
  # Session.h gives each call's meaning. Dropping the capability ends the tenant.
  openDevice @0 (device :UInt32);
  memoryUse @1 (device :UInt32) -> MemoryUse;
  map @2 (slab :Range) -> (pinned :Handle);
  unmap @3 (slab :Range);
  enablePeerAccess @4 (device :UInt32, peer :UInt32);
  loadKernel @5 (device :UInt32, kernel :UInt32, blob :Data)
      -> (resources :KernelResources, cacheHit :Bool);
}

struct Code {
  entry @0 :Text;
  image @1 :Data;
  paramBytes @2 :UInt32;
  staticSharedBytes @3 :UInt32;
  localBytes @4 :UInt32;
  registers @5 :UInt32;
  overlaps @6 :Bool;
  digest @7 :Text;
}

interface Executor {
  describe @0 () -> DeviceList;
  admit @1 (window :Window, devices :List(UInt32), channel :Handle) -> (guest :Guest);
}

interface Guest {
  # A tenant inside an executor. Calls run in order, after the commands queued before them.

  start @0 ();
  # Begins to read commands where the channel's last executor stopped.

  close @1 ();
  # Ends the tenant's kernels, and returns when its window can be given to another.

  openDevice @2 (device :UInt32);
  memoryUse @3 (device :UInt32) -> MemoryUse;
  allocate @4 (slab :Range) -> (memory :Handle);

  import @5 (slab :Range, memory :Handle);
  # Pinned memory, or device memory that an earlier executor allocated.

  unmap @6 (slab :Range);
  enablePeerAccess @7 (device :UInt32, peer :UInt32);
  loadKernel @8 (device :UInt32, kernel :UInt32, code :Code) -> KernelResources;

  nextHotKernel @9 () -> (kernel :UInt32, variant :UInt32, specialisation :List(UInt32));
  # Returns when some kernel deserves a variant, however long that takes.

  offerVariant @10 (kernel :UInt32, variant :UInt32, code :Code);
}
