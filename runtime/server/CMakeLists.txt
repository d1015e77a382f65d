wis_library(WISServer
  SOURCES Admission.cpp Daemon.cpp Domain.cpp Tenant.cpp Windows.cpp
  LINK WISProtocol WISCache)
